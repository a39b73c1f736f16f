-- The event of job :id that stands in place of one which is being sent: that with its :key, or that which its :wait will take.
SELECT
  {event_columns},
  (event.idempotency_key = :key AND event.type = :event_type AND event.payload = coalesce(:payload, 'null')) IS 1 AS is_same
FROM d1q_jobs AS job CROSS JOIN d1q_events AS event NOT INDEXED ON event.id = coalesce(
  (SELECT id FROM d1q_events INDEXED BY sqlite_autoindex_d1q_events_1 WHERE idempotency_key = :key AND +job_key = job.idempotency_key),
  (SELECT {next_event} FROM {open_wait})
)
WHERE job.id = :id
