-- What the queue has spent in its last period, which may be over. It goes with `limits`.
coalesce(period.used, rate.period_used)
