-- Whether a pending job that no run holds is ready, scheduled or blocked. One that is due and not yet admitted counts as
-- what a tick would make it, and one that was edited by hand is ready until a tick has looked at it.
CASE
  WHEN job.state <> 'pending' THEN NULL
  WHEN job.stage = 'blocked' THEN 'blocked'
  WHEN job.stage <> 'waiting' THEN 'ready'
  -- No time will wake it.
  WHEN job.due_at = {last_moment} THEN 'blocked'
  WHEN job.due_at > {now} THEN 'scheduled'
  WHEN {blocker} IS NULL THEN 'ready'
  ELSE 'blocked'
END
