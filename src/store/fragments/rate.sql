-- Joins the row that gives this job's queue its rate. What the queue has spent is in that row if it is the queue's own,
-- and otherwise in d1q_periods.
LEFT JOIN d1q_queues AS rate ON rate.name = (SELECT rule.name FROM {rules} WHERE rule.rate_limit IS NOT NULL)
LEFT JOIN d1q_periods AS period ON period.queue = job.queue AND period.started_at > rate.period_started_at
