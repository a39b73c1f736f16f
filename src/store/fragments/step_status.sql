-- How the step called step stands for a person. Its state is for replays, which learn of a child's end only later.
CASE
  WHEN {step_is_in_doubt} THEN 'unknown'
  WHEN step.state = 'reopened' AND job.state <> 'pending' THEN iif(step.finished_at IS NULL, 'stopped', 'failed')
  WHEN step.sort = 'call' AND step.state = 'waiting' AND step.child_id IS NULL THEN
    iif(step.finished_at IS NOT NULL AND step.error IS NULL, 'succeeded', 'failed')
  WHEN step.sort = 'call' AND step.state = 'waiting' THEN
    (SELECT CASE state WHEN 'pending' THEN 'waiting' WHEN 'succeeded' THEN state ELSE 'failed' END FROM d1q_jobs WHERE id = step.child_id)
  WHEN step.state IN ('waiting', 'started') AND job.state <> 'pending' THEN 'stopped'
  ELSE step.state
END
