d1q_jobs INDEXED BY d1q_jobs_admitted WHERE stage = 'ready' AND queue <> 'default'
