WITH {owned}
DELETE FROM d1q_claims WHERE job_id IN (SELECT job_id FROM owned)
