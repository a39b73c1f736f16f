-- These jobs gained a blocker after they were admitted. Unlike NULL, 0 makes a job wait even if it has no links.
WITH {own_claims}
UPDATE d1q_jobs SET admitted_at = 0 FROM own_claims WHERE id = own_claims.job_id
