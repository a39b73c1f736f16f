-- Up to :rows steps of job :id from the seq :first on, with values cut to :characters. A child that has ended is found by
-- its key, while it is kept.
SELECT
  seq, branch, name, nth, sort, undo_state, step.state, step.attempts, started_at, step.finished_at, wakes_at, event_type, child_key,
  coalesce(child_id, (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = child_key)) AS child_id,
  round = {round} AS is_current, substr(step.error, 1, 2000) AS error, substr(value, 1, :characters) AS value,
  octet_length(value) AS value_bytes
FROM d1q_jobs AS job CROSS JOIN d1q_steps AS step ON step.job_id = job.id
WHERE job.id = :id AND seq >= CAST(:first AS INTEGER) ORDER BY seq LIMIT :rows
