-- The work of the step called step began and was never seen to end, and so its job, called job, is unknown.
(job.state = 'unknown' AND step.round = {round} AND step.sort = 'do' AND step.state IN ('started', 'reopened')
  AND step.attempts > 0 AND step.finished_at IS NULL)
