-- As refund_rate.sql, for rates that come from a pattern.
WITH {own_claims},
unused AS MATERIALIZED (
  SELECT own_claims.queue, count(*) AS jobs
  FROM own_claims CROSS JOIN d1q_periods AS period ON period.queue = own_claims.queue
  WHERE claimed_at >= started_at GROUP BY own_claims.queue
)
UPDATE d1q_periods SET used = max(0, used - jobs)
FROM unused WHERE d1q_periods.queue IN (SELECT queue FROM unused) AND +d1q_periods.queue = unused.queue
