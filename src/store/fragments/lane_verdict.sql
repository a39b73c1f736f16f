-- The lane of the job `found`, and how it stands: NULL if nothing in it is overdue. Runs take from the front, so the
-- last overdue job is the least likely to be running. It may be new, with a run_at in the past, so the first is next.
found.kind, found.queue, found.priority, (
  SELECT CASE
    WHEN {paused} THEN 'paused'
    WHEN {lagging} OR (
      SELECT {lagging} FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = found.kind AND queue = found.queue AND priority = found.priority
      ORDER BY due_at LIMIT 1
    ) THEN 'lagging'
    ELSE 'busy'
  END
  FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
  WHERE stage = 'ready' AND kind = found.kind AND queue = found.queue AND priority = found.priority
    AND due_at < {now} - ?1
  ORDER BY due_at DESC LIMIT 1
)
