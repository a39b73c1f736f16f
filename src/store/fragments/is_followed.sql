-- A pending job may yet ask how this one ended.
EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_followers WHERE after_group = job.group_key AND state = 'pending')
