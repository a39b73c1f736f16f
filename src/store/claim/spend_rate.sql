WITH {spending}
UPDATE d1q_queues SET period_started_at = started_at, period_used = used
FROM spending WHERE name IN (SELECT queue FROM spending) AND +name = spending.queue
