UPDATE d1q_periods SET started_at = max(0, started_at - CAST(:ms AS INTEGER)) WHERE queue >= ''
