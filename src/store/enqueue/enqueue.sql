-- OR REPLACE serves debounce_key. A repeated idempotency_key or unique_key is tested first, and changes nothing.
-- A job's own meta and its kind's defaults are under `uncompared`. :meta is for the jobs that have none of their own.
INSERT OR REPLACE INTO d1q_jobs (
  kind, payload, queue, priority, run_at, idempotency_key, debounce_key, max_attempts, timeout_ms,
  serial_key, group_key, after_group, despite_failures, meta, unique_key, expires_at
)
SELECT
  value ->> 'kind', coalesce(:payload, value ->> 'payload'),
  coalesce(value ->> 'queue', value ->> '$.uncompared.queue'),
  coalesce(value ->> 'priority', value ->> '$.uncompared.priority'),
  {wanted_start}, value ->> 'idempotency_key', value ->> 'debounce_key',
  coalesce(value ->> 'max_attempts', value ->> '$.uncompared.max_attempts'), value ->> 'timeout_ms',
  value ->> 'serial_key', value ->> 'group_key', value ->> 'after_group', value ->> 'despite_failures',
  coalesce(value ->> '$.uncompared.meta', :meta), value ->> 'unique_key',
  -- The earliest run_at stands for any moment before it, which is no time to count from.
  min({last_moment}, coalesce(
    value ->> 'expires_at',
    coalesce(value ->> 'expires_in_ms', value ->> '$.uncompared.expires_in_ms')
      + coalesce(nullif({wanted_start}, {first_moment}), {now} + coalesce(value ->> 'delay_ms', 0))
  ))
FROM json_each(:jobs)
WHERE true
ON CONFLICT (idempotency_key) DO NOTHING
ON CONFLICT (unique_key) WHERE {holds_unique_key} DO NOTHING
