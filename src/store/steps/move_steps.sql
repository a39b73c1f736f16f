-- A child's outcome is already in the row of its step, until the step calls it again. An event's payload is copied here.
-- If that event has been deleted since it was read, the step goes on waiting.
WITH {step_writes},
moves AS MATERIALIZED (
  SELECT writes.*, event.payload, event_id IS NOT NULL AND event.id IS NULL AS lacks_event
  FROM writes LEFT JOIN d1q_events AS event NOT INDEXED ON event.id = event_id AND event.taken_at IS NULL
)
UPDATE d1q_steps SET
  seq = new_seq, state = iif(lacks_event, state, new_state), attempts = new_attempts, bytes = new_bytes,
  finished_at = CASE
    WHEN lacks_event THEN NULL
    WHEN sort = 'call' AND new_child_key IS NULL THEN coalesce(finished_at, new_finished_at)
    ELSE new_finished_at
  END,
  child_key = coalesce(new_child_key, child_key), event_type = coalesce(new_event_type, event_type),
  wakes_at = coalesce(new_wakes_at, wakes_at),
  value = coalesce(payload, new_value, iif(sort = 'call' AND new_child_key IS NULL, value, NULL)),
  error = iif(new_state = 'succeeded' OR state = 'reopened' OR new_child_key IS NOT NULL, new_error, coalesce(new_error, error)),
  is_noticed = 0
FROM moves WHERE d1q_steps.job_id = moves.job_id AND seq = old_seq
