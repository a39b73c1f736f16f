SELECT
  {now} AS now, last_tick_at, coalesce(longest_wait_ms, 0) AS longest_wait_ms, longest_waiting_id, runner_error,
  (SELECT min(job_id) FROM d1q_claims) IS NOT NULL AS any_claims,
  CASE
    WHEN (day = {now} / 86400000 AND rows_written >= CAST(:daily_writes AS INTEGER)) IS NOT 1 THEN 0
    -- The last tick found that this job could run.
    WHEN EXISTS (
      SELECT 1 FROM d1q_jobs AS job WHERE id = longest_waiting_id AND stage IN ('ready', 'waiting') AND due_at <= {now}
        AND NOT {running}
    ) THEN 1
    -- Matching a job to patterns costs rows for each length that they have, so that is left to the next tick.
    WHEN EXISTS (SELECT 1 FROM d1q_queues INDEXED BY d1q_queues_patterns WHERE name GLOB '*[*]' AND length(name) > 0) THEN 0
    -- The first of the jobs that are ready, and of those that have fallen due.
    ELSE EXISTS (
      SELECT 1 FROM (
        SELECT * FROM (
          SELECT id, queue, due_at, serial_key, after_group, despite_failures FROM d1q_jobs INDEXED BY d1q_jobs_ready
          WHERE stage = 'ready' AND kind > '' LIMIT 1
        )
        UNION ALL
        SELECT * FROM (
          SELECT id, queue, due_at, serial_key, after_group, despite_failures FROM d1q_jobs INDEXED BY d1q_jobs_waiting
          WHERE stage = 'waiting' AND due_at <= {now} LIMIT 1
        )
        LIMIT 2
      ) AS job
      WHERE due_at <= {now} AND {runnable}
    )
  END AS lacks_writes,
  coalesce(
    -- A bad row has no wakes_at. Ticks move a paused one on, so few of those can be in the way.
    (SELECT substr(name, 1, 200) FROM (
      SELECT name, paused FROM d1q_schedules INDEXED BY d1q_schedules_waking
      WHERE wakes_at BETWEEN 1 AND {now} - :max_lag_ms - 1 ORDER BY wakes_at LIMIT 5
    ) WHERE NOT paused LIMIT 1),
    -- The first of the new rows that a tick has not got to. One with no next_at may be owed a job from when it was made.
    (SELECT substr(name, 1, 200) FROM (
      SELECT name, paused, defect, seen, due_at, created_at FROM d1q_schedules INDEXED BY d1q_schedules_waking
      WHERE wakes_at = 0 LIMIT 3
    ) WHERE NOT paused AND defect IS NULL AND seen IS NULL AND created_at <= last_tick_at
      AND coalesce(due_at, created_at) < {now} - :max_lag_ms LIMIT 1)
  ) AS overdue_schedule
FROM (SELECT 1) LEFT JOIN d1q_totals ON id = 1
