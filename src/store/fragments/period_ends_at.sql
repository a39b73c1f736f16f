-- It goes with `limits`.
({period_started_at} + rate.rate_period_ms)
