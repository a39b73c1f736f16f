-- A day after its end, a period would count only if its pattern were given a far longer one.
DELETE FROM d1q_periods WHERE queue IN (
  SELECT queue FROM d1q_periods INDEXED BY d1q_periods_age WHERE ends_at < {now} - 86400000 LIMIT +:rows
)
