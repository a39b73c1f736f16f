-- ?3 is the names that are still declared.
DELETE FROM d1q_schedules INDEXED BY d1q_schedules_declared
WHERE declared_by IS NOT NULL AND name NOT IN (SELECT value FROM json_each(?3)) AND {our_schedule} AND {writes_left} > 0
