-- These jobs gained a blocker after they were admitted.
WITH {owned}
UPDATE d1q_jobs SET admitted_at = NULL FROM owned WHERE id = owned.job_id
