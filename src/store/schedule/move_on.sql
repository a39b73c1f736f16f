-- Every row conflicts. An upsert always seeks, while UPDATE FROM scans after ANALYZE on a small table.
INSERT INTO d1q_schedules (name, next_at, last_slot)
SELECT name, step.value ->> 'next_at', step.value ->> 'slot' FROM {as_read} WHERE true
ON CONFLICT (name) DO UPDATE SET
  next_at = excluded.next_at, planned_at = excluded.next_at, planned_for = timing,
  last_slot = coalesce(excluded.last_slot, last_slot), error = NULL, seen = timing || quote(NULL) || quote(NULL)
