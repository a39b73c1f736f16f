-- Raises :label and the name of a column that is not as :seen has it.
SELECT json_extract('{}', :label || expected.key || ';')
FROM (
  SELECT {schedule_as_text} FROM d1q_schedules INDEXED BY sqlite_autoindex_d1q_schedules_1 WHERE name = :name
) AS shown
CROSS JOIN json_each(:seen) AS expected
WHERE expected.value IS NOT json_object('cron', cron, 'timezone', timezone, 'kind', kind, 'queue', queue) ->> expected.key
