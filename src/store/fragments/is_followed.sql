-- The job is still needed. A pending job may yet ask how it ended, or its undos have yet to end. Or it is an undo that
-- was cancelled, and so must go on keeping its job from a retry. Or it has undone steps, and a retry above it
-- may call it again: as a new job it would run them under the keys that were undone.
(
  EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_followers WHERE after_group = job.group_key AND state = 'pending')
  OR {has_due_undos} OR EXISTS ({unfinished_undos} AND undo.state <> 'cancelled')
  OR job.state = 'cancelled' AND EXISTS (
    SELECT 1 FROM d1q_jobs WHERE id = iif(json_valid(job.undoes), job.undoes ->> '$.job.id', NULL)
  )
  OR EXISTS (
    SELECT 1 FROM d1q_steps AS undone INDEXED BY d1q_steps_undos CROSS JOIN json_each(undone.undo_callers) AS above
    CROSS JOIN d1q_jobs AS caller NOT INDEXED ON caller.id = above.value
    WHERE undone.undo_state IN ('enqueued', 'lost') AND undone.job_id = job.id AND caller.state <> 'succeeded'
  )
)
