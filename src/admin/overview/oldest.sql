-- Since when the longest wait has lasted: among the first jobs of 200 priorities in their kinds and queues, and
-- the first that no tick has admitted.
WITH RECURSIVE lanes (lane) AS (
  SELECT json_array('', '', 0)
  UNION ALL
  SELECT coalesce(
    (SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane ->> 0 AND queue = lane ->> 1 AND priority < lane ->> 2
      ORDER BY priority DESC LIMIT 1),
    (SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane ->> 0 AND queue > lane ->> 1 ORDER BY queue, priority DESC LIMIT 1),
    (SELECT json_array(kind, queue, priority) FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind > lane ->> 0 ORDER BY kind, queue, priority DESC LIMIT 1)
  )
  FROM lanes WHERE lane IS NOT NULL LIMIT 201
)
SELECT min(since) AS since FROM (
  SELECT (
    SELECT min(since) FROM (
      SELECT {runnable_since} AS since FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane ->> 0 AND queue = lane ->> 1 AND priority = lane ->> 2 AND NOT {running}
      ORDER BY due_at LIMIT 2
    )
  ) AS since
  FROM (SELECT lane, lane ->> 1 AS queue FROM lanes) AS job WHERE NOT {paused}
  UNION ALL
  SELECT * FROM (
    SELECT iif({runnable}, {runnable_since}, NULL) FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at <= {now} ORDER BY due_at LIMIT 50
  )
)
