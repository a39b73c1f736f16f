-- The jobs with these :ids, as a list shows them. Errors are whole if :in_full. Blockers are looked up, not taken from the row,
-- which is only as new as the last tick.
WITH {live_claims}
SELECT
  job.id, job.kind, job.queue, job.state, priority, idempotency_key, debounce_key, max_attempts, timeout_ms,
  job.serial_key, group_key, after_group, despite_failures, attempts, version, claim_token, slot, created_at,
  iif(due_at = {last_moment}, NULL, job.run_at) AS run_at, nullif(due_at, {last_moment}) AS due_at,
  iif(state = 'pending', NULL, finished_at) AS finished_at, iif(:in_full, error, substr(error, 1, 2000)) AS error,
  substr(payload, 1, 200) AS payload_start, {part} AS part,
  state = 'unknown' OR state = 'cancelled' AND history ->> '$[#-1].in_doubt' IS 1 AS may_have_taken_effect,
  (SELECT job_id FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id = job.id LIMIT 1) AS parent_id,
  -- The first step that waits, or else the last to be written.
  (
    SELECT json_object(
      'seq', seq, 'tag', {step_tag}, 'name', name, 'sort', sort, 'state', state, 'attempts', attempts, 'wakes_at', wakes_at,
      'event_type', event_type, 'child_id', child_id
    )
    FROM d1q_steps AS step WHERE job_id = job.id AND seq = coalesce(
      (SELECT seq FROM d1q_steps INDEXED BY d1q_steps_waiting WHERE job_id = job.id AND state = 'waiting' LIMIT 1),
      (SELECT iif(round = {round}, seq, NULL) FROM d1q_steps WHERE job_id = job.id ORDER BY seq DESC LIMIT 1)
    )
  ) AS step,
  iif(state <> 'pending', NULL, json_object(
    'claim', (SELECT iif(lease_until >= {now}, 'running', 'lapsed_claim') FROM d1q_claims WHERE job_id = job.id),
    'delay', CASE
      WHEN due_at <= {now} THEN NULL
      WHEN due_at = {last_moment} THEN 'parked'
      WHEN crashes > 0 THEN 'crash_backoff'
      WHEN {awaits_retry} THEN 'retry_backoff'
      ELSE 'scheduled'
    END,
    'has_other_waits', EXISTS (
      SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_waiting WHERE job_id = job.id AND state = 'waiting' LIMIT 1 OFFSET 1
    ),
    'has_due_undos', {has_due_undos},
    -- They run in the order of their ids. A job that no line or group blocks has been held by hold_rewind.sql.
    'undo', coalesce((SELECT min(id) FROM ({unfinished_undos})), iif({blocker} IS NULL AND stage = 'blocked', blocked_by, NULL)),
    'line', coalesce(
      (SELECT min(id) FROM d1q_jobs INDEXED BY d1q_jobs_line
        WHERE serial_key = job.serial_key AND state = 'pending' AND id < job.id),
      (SELECT job_id FROM d1q_claims INDEXED BY d1q_claims_line
        WHERE serial_key = job.serial_key AND lease_until >= {now} AND job_id <> job.id)
    ),
    'failed_member', (
      SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_group
      WHERE NOT job.despite_failures AND group_key = job.after_group AND state IN ('failed', 'unknown')
    ),
    'pending_member', (
      SELECT min(id) FROM d1q_jobs INDEXED BY d1q_jobs_group WHERE group_key = job.after_group AND state = 'pending'
    ),
    -- A job that is not due has a reason already, and most queues have no row.
    'closure', iif(due_at > {now} OR NOT EXISTS (SELECT 1 FROM {rules}), NULL, (
      SELECT CASE {closed_by}
        WHEN 'queue_paused' THEN json_object('reason', 'queue_paused', 'row', ({pausing_rules}))
        WHEN 'max_running' THEN json_object('reason', 'max_running', 'row', cap.name)
        WHEN 'rate_limit' THEN json_object('reason', 'rate_limit', 'row', rate.name)
      END
      FROM (SELECT 1) {limits}
    )) -> '$',
    'writes_left', {writes_left}
  )) AS circumstances
FROM json_each(:ids) AS asked CROSS JOIN d1q_jobs AS job ON job.id = asked.value
