-- Those tickets in ?1 whose claims are still this run's, whatever has become of their jobs.
owned AS MATERIALIZED (
  SELECT d1q_claims.job_id, d1q_claims.claim_token, d1q_claims.reclaimed, d1q_claims.queue, d1q_claims.claimed_at
  FROM json_each(?1) AS ticket
  CROSS JOIN d1q_claims ON d1q_claims.job_id = ticket.value ->> 0
  WHERE {ours}
)
