-- A call that is run again runs its child again, unless somebody has done so already or must decide whether to.
UPDATE d1q_jobs AS child SET state = 'pending', attempts = 0, run_at = {now}, expires_at = NULL, unique_key = NULL
WHERE state IN ('failed', 'cancelled') AND NOT {is_in_doubt} AND id IN (
  SELECT child_id FROM d1q_steps WHERE job_id = :job AND seq IN (SELECT value FROM json_each(:calls)) AND (attempts > 1 OR rewinds > 0)
)
