-- The undos that must succeed before the job runs again.
SELECT undo.id FROM d1q_steps INDEXED BY d1q_steps_undos CROSS JOIN d1q_jobs AS undo INDEXED BY d1q_jobs_key
WHERE undo_state = 'enqueued' AND job_id = job.id AND undo.idempotency_key = child_key AND undo.state <> 'succeeded'
