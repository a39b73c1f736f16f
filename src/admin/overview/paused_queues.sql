-- The paused rows among the first :rows, and any that pause the queue of the first ready job.
SELECT name FROM (SELECT name, paused FROM d1q_queues WHERE name > '' ORDER BY name LIMIT :rows) WHERE paused
UNION
SELECT rule.name
FROM (SELECT queue FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > '' LIMIT 1) AS job
CROSS JOIN {rules} WHERE rule.paused
