EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id = job.id)
