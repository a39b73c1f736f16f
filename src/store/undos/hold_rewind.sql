-- Job :job is to go back to the seq :first. It first waits for the undos of those steps, and for what the children that
-- they called have left behind: an undo, a doubt or a job that is still at work. Otherwise their new keys would repeat
-- what has not been taken back. If upkeep has yet to see to such a child, the job looks again in a few seconds.
WITH RECURSIVE below (id, first) AS (
  SELECT :job, :first
  UNION
  SELECT child.id, 0 FROM below CROSS JOIN d1q_steps AS step ON step.job_id = below.id AND step.seq >= first
  CROSS JOIN d1q_jobs AS child INDEXED BY d1q_jobs_key ON child.idempotency_key = step.child_key
  WHERE step.sort = 'call' AND child.state <> 'succeeded' AND child.id <> :job AND NOT EXISTS (
    SELECT 1 FROM d1q_steps AS other INDEXED BY d1q_steps_child CROSS JOIN d1q_jobs AS caller ON caller.id = other.job_id
    WHERE other.child_id = child.id AND other.state = 'waiting' AND caller.state = 'pending'
  )
),
holds (blocker) AS MATERIALIZED (
  SELECT NULL FROM below CROSS JOIN d1q_jobs AS job ON job.id = below.id
  WHERE job.id <> :job AND (job.stage = 'changed' OR {has_due_undos})
  UNION ALL
  SELECT undo.id FROM below
  CROSS JOIN d1q_steps AS step INDEXED BY d1q_steps_undos ON undo_state IN ('enqueued', 'lost') AND job_id = below.id AND seq >= first
  CROSS JOIN d1q_jobs AS undo INDEXED BY d1q_jobs_key ON undo.idempotency_key = step.child_key WHERE undo.state <> 'succeeded'
  UNION ALL
  SELECT child.id FROM below CROSS JOIN d1q_jobs AS child ON child.id = below.id
  WHERE child.id <> :job AND (child.state IN ('pending', 'unknown') OR {is_in_doubt})
  LIMIT 1
)
UPDATE d1q_jobs SET blocked_by = blocker, run_at = {now} + iif(blocker IS NULL, 5000, 0) FROM holds WHERE id = :job
