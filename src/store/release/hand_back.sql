-- Keeps in the job what must outlive its claim.
WITH {owned}
UPDATE d1q_jobs SET claim_token = owned.claim_token, watched = watched OR owned.reclaimed
FROM owned WHERE id = owned.job_id
