-- Up to :rows steps of job :id from the seq :first on, with values cut to :characters. A child that has ended is found by
-- its key, while it is kept, and so is an undo.
SELECT
  seq, {step_tag} AS tag, branch, name, nth, sort, undo_state, step.state, {step_status} AS status, step.attempts, started_at,
  step.finished_at, wakes_at, event_type, child_key, child.id AS child_id, child.state AS child_state,
  coalesce(child.kind, undo ->> 'kind') AS child_kind, round = {round} AS is_current, substr(step.error, 1, 2000) AS error,
  substr(value, 1, :characters) AS value, octet_length(value) AS value_bytes,
  iif(sort = 'do' AND round = {round}, json_array(json_array(branch, name, nth), rewinds, job.idempotency_key, job.kind, job.rounds), NULL) AS key
FROM d1q_jobs AS job CROSS JOIN d1q_steps AS step ON step.job_id = job.id
LEFT JOIN d1q_jobs AS child NOT INDEXED
  ON child.id = coalesce(child_id, (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = child_key))
WHERE job.id = :id AND seq >= CAST(:first AS INTEGER) ORDER BY seq LIMIT :rows
