-- No pending job waits for the child of the step called step.
NOT EXISTS (
  SELECT 1 FROM d1q_steps AS other INDEXED BY d1q_steps_child CROSS JOIN d1q_jobs AS caller ON caller.id = other.job_id
  WHERE other.child_id = step.child_id AND other.state = 'waiting' AND caller.state = 'pending'
)
