-- When a job that is being enqueued is to start, unless that is now. With a max_wait, it is at the end of the current period
-- of that length, so that all the jobs of one period fall due together.
coalesce(
  value ->> 'run_at', {now} + (value ->> 'delay_ms'),
  ({now} / (value ->> '$.uncompared.max_wait_ms') + 1) * (value ->> '$.uncompared.max_wait_ms')
)
