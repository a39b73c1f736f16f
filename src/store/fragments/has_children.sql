EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_waiting WHERE job_id = d1q_jobs.id AND state = 'waiting' AND child_id > 0)
