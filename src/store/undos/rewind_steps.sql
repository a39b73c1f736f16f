-- The steps of job :job from the seq :first on run again, under new keys. The job first waits for their undos.
UPDATE d1q_steps SET
  state = 'reopened', rewinds = :rewinds, finished_at = NULL, wakes_at = NULL, child_id = NULL, error = NULL, value = NULL,
  undo_state = iif(undo_state IS NULL, NULL, 'rewound'),
  bytes = coalesce((SELECT bytes FROM d1q_steps WHERE job_id = :job AND seq < :first ORDER BY seq DESC LIMIT 1), 0)
WHERE job_id = :job AND seq >= :first
