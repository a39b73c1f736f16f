EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_changed WHERE stage = 'changed')
