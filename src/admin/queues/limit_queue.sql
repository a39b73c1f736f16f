-- Sets the columns that ?2 names, even to null, and leaves the rest.
UPDATE d1q_queues SET
  paused = coalesce(?2 ->> 'paused', paused),
  max_running = iif(?2 -> 'max_running' IS NULL, max_running, ?2 ->> 'max_running'),
  rate_limit = iif(?2 -> 'rate_limit' IS NULL, rate_limit, ?2 ->> 'rate_limit'),
  rate_period_ms = iif(?2 -> 'rate_period_ms' IS NULL, rate_period_ms, ?2 ->> 'rate_period_ms')
WHERE name = ?1
