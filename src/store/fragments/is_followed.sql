-- The job is still needed. A pending job may yet ask how it ended, or its undos have yet to end. Or it is an undo that
-- was cancelled, and so must go on keeping its job from a retry.
(
  EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_followers WHERE after_group = job.group_key AND state = 'pending')
  OR {has_due_undos} OR EXISTS ({unfinished_undos} AND undo.state <> 'cancelled')
  OR job.state = 'cancelled' AND EXISTS (
    SELECT 1 FROM d1q_jobs WHERE id = iif(json_valid(job.undoes), job.undoes ->> '$.job.id', NULL)
  )
)
