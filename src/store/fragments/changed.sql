-- The next ?2 jobs that were edited by hand, or that ended while others waited for them.
changed AS MATERIALIZED (
  SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_changed WHERE stage = 'changed' LIMIT min(?2, ({writes_left} + 1) / 2)
)
