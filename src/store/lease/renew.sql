WITH {held}
UPDATE d1q_claims SET lease_until = {now} + ?2
FROM held WHERE d1q_claims.job_id = held.job_id AND {renewable}
RETURNING job_id, claim_token
