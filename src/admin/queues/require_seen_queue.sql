-- Raises :label and the name of a setting that is not as :seen has it. A queue with no row has no pause and no limits.
SELECT json_extract('{}', :label || expected.key || ';')
FROM json_each(:seen) AS expected LEFT JOIN d1q_queues AS own ON own.name = :name
-- Numbers are compared as JavaScript has them, which rounds those above 2^53.
WHERE CAST(expected.value AS REAL) IS NOT CAST(json_object(
  'paused', own.paused IS 1, 'max_running', own.max_running, 'rate_limit', own.rate_limit,
  'rate_period_ms', own.rate_period_ms
) ->> expected.key AS REAL)
