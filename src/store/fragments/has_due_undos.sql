EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_undos WHERE undo_state = 'due' AND job_id = job.id)
