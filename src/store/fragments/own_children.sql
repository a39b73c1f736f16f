-- The pending children that the cancelled job called parent waited for, and no other job does.
SELECT step.child_id FROM d1q_steps AS step INDEXED BY d1q_steps_waiting
CROSS JOIN d1q_jobs AS child ON child.id = step.child_id
WHERE step.job_id = parent.id AND step.state = 'waiting' AND child.state = 'pending' AND {has_no_caller}
