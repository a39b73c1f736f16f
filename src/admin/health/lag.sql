-- Whether a job has been runnable for over ?1 ms. A lane is the ready jobs of one kind, queue and priority.
WITH RECURSIVE
-- The index backwards, so each queue's lowest priority, which starves first, comes first. As the steps run out the walk
-- stops visiting other priorities, and then other queues, so that one kind cannot use them all.
lanes (step, lane) AS (
  SELECT 1, (
    SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind > '' ORDER BY kind DESC, queue DESC, priority LIMIT 1
  )
  UNION ALL
  SELECT step + 1, coalesce(
    iif(step >= 4, NULL, (
      SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane ->> 0 AND queue = lane ->> 1 AND priority > lane ->> 2
      ORDER BY priority LIMIT 1
    )),
    iif(step >= 7, NULL, (
      SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane ->> 0 AND queue < lane ->> 1 ORDER BY queue DESC, priority LIMIT 1
    )),
    (
      SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind < lane ->> 0 ORDER BY kind DESC, queue DESC, priority LIMIT 1
    )
  )
  FROM lanes WHERE lane IS NOT NULL AND step < 10
)
SELECT EXISTS (
  -- Runs take from the front, so the last overdue job is the least likely to be running.
  SELECT 1 FROM lanes WHERE (
    SELECT {lagging} FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lane ->> 0 AND queue = lane ->> 1 AND priority = lane ->> 2 AND due_at < {now} - ?1
    ORDER BY due_at DESC LIMIT 1
  )
) AS lagging
