-- The step that the job goes back to keeps its row, which says how often the job has gone back.
UPDATE d1q_steps SET
  state = 'reopened', rewinds = :rewinds, finished_at = NULL, wakes_at = NULL, child_id = NULL, child_key = NULL, error = NULL,
  value = NULL, undo_state = NULL,
  bytes = coalesce((SELECT bytes FROM d1q_steps WHERE job_id = :job AND seq < :first ORDER BY seq DESC LIMIT 1), 0)
WHERE job_id = :job AND seq = :first AND {may_rewind}
