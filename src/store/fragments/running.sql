EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = job.id AND lease_until >= {now})
