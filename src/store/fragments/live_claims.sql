-- How many jobs each queue is running.
live_claims AS MATERIALIZED (
  SELECT queue, count(*) AS jobs FROM d1q_claims WHERE lease_until >= {now} GROUP BY queue
)
