-- What the queue has spent in its last period, which may be over. It goes with `rate`.
coalesce(period.used, rate.period_used)
