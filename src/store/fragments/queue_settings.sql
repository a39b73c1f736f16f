json_array(name, paused, max_running, rate_limit, rate_period_ms)
