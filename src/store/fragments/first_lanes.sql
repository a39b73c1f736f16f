-- A lane is the ready jobs of one kind in one queue. These are the first few of each of :kinds, with one seek each.
-- If a kind has more, only the directory can say which of them to read.
lane_walk (kind, queue, nth) AS NOT MATERIALIZED (
  SELECT value, '' COLLATE NOCASE, 0 FROM json_each(:kinds)
  UNION ALL
  SELECT kind, (
    SELECT min(queue) FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lane_walk.kind AND queue > lane_walk.queue
  ), nth + 1
  FROM lane_walk WHERE nth <= {few_lanes} AND queue NOT NULL
),
first_lanes AS NOT MATERIALIZED (SELECT * FROM lane_walk WHERE nth > 0 AND queue NOT NULL)
