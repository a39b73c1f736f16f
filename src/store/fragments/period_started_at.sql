-- It goes with `limits`.
coalesce(period.started_at, rate.period_started_at)
