-- Jobs that never started do not count against the period in which they were claimed.
WITH {own_claims},
unused AS MATERIALIZED (
  SELECT own_claims.queue, count(*) AS jobs
  FROM own_claims CROSS JOIN d1q_queues ON name = own_claims.queue
  WHERE rate_limit IS NOT NULL AND claimed_at >= period_started_at GROUP BY own_claims.queue
)
UPDATE d1q_queues SET period_used = max(0, period_used - jobs)
FROM unused WHERE name IN (SELECT queue FROM unused) AND +name = unused.queue
