d1q_queues INDEXED BY d1q_queues_rates WHERE rate_limit IS NOT NULL
