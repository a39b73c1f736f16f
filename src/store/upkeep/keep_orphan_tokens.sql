WITH {orphans}
UPDATE d1q_jobs SET claim_token = orphans.claim_token FROM orphans WHERE id = orphans.job_id
