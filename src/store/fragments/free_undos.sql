-- The undos that are due and can be enqueued. While a job has a live claim, one of its steps may still be at work.
SELECT job_id, seq FROM d1q_steps AS step INDEXED BY d1q_steps_undos
WHERE undo_state = 'due' AND NOT EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = step.job_id AND lease_until >= {now})
