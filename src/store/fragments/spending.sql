-- The period of each queue with a rate, once the claim of :operation is charged to it. A period begins with its first
-- claim. These are the rates that come from a pattern if :from_pattern, and otherwise the queues' own.
spending AS MATERIALIZED (
  SELECT
    job.queue, rate.rate_period_ms,
    iif({period_ends_at} > claimed_at, {period_started_at}, claimed_at) AS started_at,
    jobs + iif({period_ends_at} > claimed_at, {period_used}, 0) AS used
  FROM (
    SELECT queue, count(*) AS jobs, min(claimed_at) AS claimed_at FROM d1q_claims
    -- With no such rate, the claims need not be read.
    WHERE EXISTS (SELECT 1 FROM {rates} AND (name GLOB '*[*]') = +:from_pattern) AND limited AND claimed_by = +:operation
    GROUP BY queue
  ) AS job {rate}
  WHERE (rate.name GLOB '*[*]') = +:from_pattern
)
