-- Gives a fresh allowance to each queue that has spent its period's. The + drops an affinity that the index lacks.
UPDATE d1q_queues INDEXED BY d1q_queues_spent SET period_used = 0
WHERE period_used >= rate_limit AND period_started_at + rate_period_ms >= +{now}
