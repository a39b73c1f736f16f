-- The next ?2 jobs whose time has come, and what each must still wait for.
due AS MATERIALIZED (
  SELECT job.id, {blocker} AS blocker
  FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
  WHERE job.stage = 'waiting' AND job.due_at <= {now}
  ORDER BY job.due_at
  LIMIT min(?2, ({writes_left} + 1) / 2)
)
