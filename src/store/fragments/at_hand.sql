-- A job of these :kinds that needs no time to pass, a changed one, which may unblock such a job, one that an
-- event may wake, or one whose undos are due.
at_hand AS MATERIALIZED (
  SELECT job.id, job.kind, {running} AS running
  FROM json_each(:kinds) AS lane CROSS JOIN d1q_jobs AS job INDEXED BY d1q_jobs_ready {rate}
  WHERE stage = 'ready' AND kind = lane.value AND NOT {paused}
    AND ({period_used} >= rate.rate_limit AND {period_ends_at} >= {now}) IS NOT 1
  UNION ALL
  SELECT id, kind, 0 FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at <= {now}
  UNION ALL
  SELECT id, kind, 0 FROM d1q_jobs INDEXED BY d1q_jobs_changed WHERE stage = 'changed'
  UNION ALL
  SELECT job.id, job.kind, 0 FROM d1q_events INDEXED BY d1q_events_unnoticed
  CROSS JOIN d1q_jobs AS job INDEXED BY d1q_jobs_key ON job.idempotency_key = job_key WHERE is_noticed = 0
  UNION ALL
  SELECT job.id, job.kind, 0 FROM ({free_undos}) CROSS JOIN d1q_jobs AS job ON job.id = job_id
  LIMIT 1
)
