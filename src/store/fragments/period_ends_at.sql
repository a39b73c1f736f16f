-- It goes with `rate`.
({period_started_at} + rate.rate_period_ms)
