-- A ticket's data is 2 for a job that must never start again, whatever is edited afterwards, and otherwise 1.
WITH {fenced}
UPDATE d1q_claims SET started = fenced.data ->> 0, lease_until = {now} + :lease_ms
FROM fenced
WHERE d1q_claims.job_id = fenced.job_id AND {renewable} AND NOT (SELECT {paused} FROM d1q_jobs AS job WHERE job.id = fenced.job_id)
RETURNING job_id, claim_token
