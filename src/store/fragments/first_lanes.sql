-- A lane is the ready jobs of one kind in one queue. These are the first few of each of :kinds, with one seek each.
-- If a kind has more, only the directory can say which of them to read.
lane_walk (kind, queue, nth) AS (
  SELECT value, '', 0 FROM json_each(:kinds)
  UNION ALL
  SELECT job.kind, job.queue, nth + 1 FROM lane_walk CROSS JOIN d1q_jobs AS job ON job.id = (
    SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lane_walk.kind AND queue > lane_walk.queue ORDER BY queue LIMIT 1
  )
  WHERE nth <= {few_lanes}
),
first_lanes AS MATERIALIZED (SELECT kind, queue, nth FROM lane_walk WHERE nth > 0)
