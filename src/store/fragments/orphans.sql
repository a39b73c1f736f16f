-- Lapsed claims that no run will take over, because their jobs have ended or gone.
orphans AS MATERIALIZED (
  SELECT job_id, claim_token FROM d1q_claims
  WHERE lease_until < {now} AND NOT EXISTS (SELECT 1 FROM d1q_jobs WHERE id = job_id AND state = 'pending')
)
