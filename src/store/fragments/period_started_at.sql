-- It goes with `rate`.
coalesce(period.started_at, rate.period_started_at)
