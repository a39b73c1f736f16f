-- Joins the rows that give this job's queue its max_running and its rate.
LEFT JOIN d1q_queues AS cap ON cap.name = (SELECT rule.name FROM {rules} WHERE rule.max_running IS NOT NULL)
{rate}
