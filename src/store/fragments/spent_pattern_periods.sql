-- The periods of rates that come from a pattern, if they are spent and not yet over.
-- Without IS 1, SQLite may turn the join round and read every rate.
SELECT job.queue, {period_ends_at} AS ends_at FROM d1q_periods AS job INDEXED BY d1q_periods_age {rate}
WHERE job.ends_at > 0 AND (period.used >= rate.rate_limit AND {period_ends_at} >= {now}) IS 1
