-- Joins the rows that give this job's queue its max_running and its rate. What the queue has spent is in the rate's
-- row if that is its own, and otherwise in d1q_periods.
LEFT JOIN d1q_queues AS cap ON cap.name = (SELECT rule.name FROM {rules} WHERE rule.max_running IS NOT NULL)
LEFT JOIN d1q_queues AS rate ON rate.name = (SELECT rule.name FROM {rules} WHERE rule.rate_limit IS NOT NULL)
LEFT JOIN d1q_periods AS period ON period.queue = job.queue AND period.started_at > rate.period_started_at
