WITH {held}
UPDATE d1q_claims SET started = 1, lease_until = {now} + ?2
FROM held
WHERE d1q_claims.job_id = held.job_id AND {renewable}
  AND NOT EXISTS (SELECT 1 FROM d1q_queues WHERE name = held.queue AND paused)
RETURNING job_id, claim_token
