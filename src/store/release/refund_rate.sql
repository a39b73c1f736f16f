-- Jobs that never started do not count against the period in which they were claimed.
WITH {owned},
unused AS MATERIALIZED (
  SELECT owned.queue, count(*) AS jobs
  FROM owned CROSS JOIN d1q_queues ON name = owned.queue
  WHERE rate_limit IS NOT NULL AND claimed_at >= period_started_at GROUP BY owned.queue
)
UPDATE d1q_queues SET period_used = max(0, period_used - jobs) 
FROM unused WHERE name IN (SELECT queue FROM unused) AND +name = unused.queue
