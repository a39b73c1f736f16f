-- Takes bad rows out of the index until they are edited. It is an upsert for the same reason as move_on.sql.
INSERT INTO d1q_schedules (name, error)
SELECT name, step.value ->> 'error' FROM {as_read} WHERE true
ON CONFLICT (name) DO UPDATE SET error = excluded.error, seen = timing || quote(defect) || quote(excluded.error)
