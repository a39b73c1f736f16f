-- When a due job could first have started. A run_at that was already past at its enqueue does not count.
CASE
  WHEN coalesce(job.serial_key, job.after_group) IS NULL AND job.due_at > job.created_at AND job.attempts = 0
    THEN job.due_at
  -- It was blocked, and nothing says until when.
  WHEN coalesce(job.serial_key, job.after_group) IS NOT NULL AND coalesce(job.admitted_at, 0) = 0 AND job.seen_state IS NOT NULL
    THEN {now}
  ELSE max(job.due_at, job.created_at, coalesce(job.admitted_at, 0))
END
