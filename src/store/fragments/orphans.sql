-- Lapsed claims that no run will take over, because their jobs have ended or gone.
orphans AS MATERIALIZED (
  SELECT job_id, claim_token FROM (SELECT job_id, claim_token, lease_until FROM {unswept_claims} LIMIT {claims_a_tick})
  WHERE lease_until < {now} AND NOT EXISTS (SELECT 1 FROM d1q_jobs WHERE id = job_id AND state = 'pending')
)
