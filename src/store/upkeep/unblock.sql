WITH {changed},
waiters AS MATERIALIZED (
  SELECT waiter.id FROM changed
  CROSS JOIN d1q_jobs AS waiter INDEXED BY d1q_jobs_blocked ON waiter.blocked_by = changed.id
  LIMIT ?2
)
UPDATE d1q_jobs SET blocked_by = NULL FROM waiters WHERE d1q_jobs.id = waiters.id
