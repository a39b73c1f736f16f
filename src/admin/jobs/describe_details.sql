-- What a list leaves out of job :id: its large columns, those that are stored after them, and what takes a search.
SELECT
  history, checkpoint, result, payload, progress, meta, unique_key, iif(expires_at IS NULL, NULL, {expires_at_ms}) AS expires_at,
  iif(json_valid(last_attempt), CAST(last_attempt ->> 0 AS INTEGER), NULL) AS started_at,
  iif(json_valid(last_attempt), CAST(last_attempt ->> 1 AS INTEGER), NULL) AS took_ms,
  (SELECT claimed_at FROM d1q_claims WHERE job_id = job.id AND lease_until >= {now}) AS claimed_at,
  iif(json_valid(undoes), json_remove(undoes, '$.value'), NULL) AS undoes,
  (
    SELECT json_object('id', id, 'kind', kind, 'state', state) FROM d1q_jobs
    WHERE id = coalesce((SELECT job_id FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id = job.id), job.called_by)
  ) AS parent,
  -- The step that failed the job is among its last. One in doubt may have begun long before.
  CASE state
    WHEN 'unknown' THEN (SELECT seq FROM d1q_steps AS step WHERE job_id = job.id AND {step_is_in_doubt} ORDER BY seq LIMIT 1)
    WHEN 'failed' THEN (
      SELECT min(seq) FROM (SELECT seq, state, error, round FROM d1q_steps WHERE job_id = job.id ORDER BY seq DESC LIMIT 100) AS step
      WHERE step.state = 'reopened' AND step.error IS NOT NULL AND round = {round}
    )
  END AS cause_seq,
  iif(state = 'failed', (
    SELECT child.id FROM (SELECT sort, state, child_key FROM d1q_steps WHERE job_id = job.id ORDER BY seq DESC LIMIT 100) AS step
    CROSS JOIN d1q_jobs AS child INDEXED BY d1q_jobs_key ON child.idempotency_key = step.child_key
    WHERE step.sort = 'call' AND step.state = 'reopened' AND child.state = 'succeeded' AND child.finished_at > job.finished_at
  ), NULL) AS mended_child_id
FROM d1q_jobs AS job WHERE id = :id
