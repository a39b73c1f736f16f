-- Pending jobs by queue. Only the ready index has the queue in it, so each other range is read from its start, and
-- `seen` shows where a cap cut it short.
WITH {sampled_backlog}
SELECT source, queue, part, count(*) AS seen FROM (
  SELECT * FROM (
    SELECT 'ready' AS source, queue, nullif({part}, 'running') AS part FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind > '' LIMIT :ready_cap
  )
  UNION ALL
  SELECT * FROM sampled_backlog
)
GROUP BY source, queue, part
