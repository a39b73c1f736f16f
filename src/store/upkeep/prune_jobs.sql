DELETE FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key IN (
  SELECT idempotency_key FROM d1q_jobs INDEXED BY d1q_jobs_finished
  WHERE state <> 'pending' AND state IN ('succeeded', 'cancelled') AND finished_at < {now} - ?3 AND stage IS NULL
  LIMIT min(?2, {writes_left})
)
