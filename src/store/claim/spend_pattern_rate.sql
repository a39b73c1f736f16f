WITH {spending}
INSERT OR REPLACE INTO d1q_periods (queue, started_at, used, ends_at)
SELECT queue, started_at, used, started_at + rate_period_ms FROM spending
