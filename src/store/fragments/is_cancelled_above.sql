-- Each chain of calls that leads to the job begins at a cancelled one. Upkeep takes a cancel down a level at a time.
(
  WITH RECURSIVE callers (id, state) AS (
    SELECT job.id, 'pending'
    UNION
    SELECT caller.id, caller.state FROM callers
    LEFT JOIN d1q_steps AS step INDEXED BY d1q_steps_child ON step.child_id = callers.id AND step.state = 'waiting'
    LEFT JOIN d1q_jobs AS caller ON caller.id = step.job_id
    WHERE callers.state = 'pending'
  )
  SELECT min(state IS 'cancelled') FROM callers WHERE state IS NOT 'pending'
)
