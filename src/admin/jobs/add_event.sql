-- It gives no row if the job is over or the event's key is taken. With a :wait, that must be open and have no event yet.
-- No other wait can then take the event, even if this one ends first.
INSERT INTO d1q_events (job_key, type, payload, idempotency_key, for_wait)
SELECT idempotency_key, :event_type, :payload, :key, (SELECT {wait_id} FROM {open_wait}) FROM d1q_jobs AS job
WHERE id = :id AND state NOT IN ('succeeded', 'cancelled')
  AND (:wait IS NULL OR EXISTS (SELECT 1 FROM {open_wait} AND {next_event} IS NULL))
RETURNING id
