-- Enters the lanes of :kinds that are older than the directory, in the order of their names and only as fast as claims use
-- them. It stops after :jobs open ones that no lane further on can outrank, and leaves a mark there.
WITH RECURSIVE {live_claims},
unfinished AS MATERIALIZED (
  SELECT kind, {scanned_to} AS queue FROM (SELECT value AS kind FROM json_each(:kinds)) AS lane
  WHERE NOT EXISTS (SELECT 1 FROM {scan_marks} AND queue = {last_name})
),
-- Lanes with a priority above 0 cannot wait for their turn. If they are many, the scan goes to the end.
urgent (kind, priority, queue, nth) AS (
  SELECT kind, 1 << 32, '', 0 FROM unfinished
  UNION ALL
  SELECT job.kind, job.priority, job.queue, nth + 1 FROM urgent CROSS JOIN d1q_jobs AS job ON job.id = coalesce(
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_urgent WHERE stage = 'ready' AND priority > 0 AND kind = urgent.kind
      AND priority = urgent.priority AND queue < urgent.queue ORDER BY queue DESC LIMIT 1),
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_urgent WHERE stage = 'ready' AND kind = urgent.kind
      AND priority < urgent.priority AND priority > 0 ORDER BY priority DESC, queue DESC LIMIT 1)
  )
  WHERE nth <= {few_lanes}
),
scan (kind, queue, state, wanted) AS MATERIALIZED (
  SELECT kind, queue, 'start', iif(kind COLLATE NOCASE IN (SELECT kind FROM urgent WHERE nth > {few_lanes}), 1 << 32, :jobs) FROM unfinished
  UNION ALL
  SELECT scan.kind, coalesce(job.queue, {last_name}), iif(
    job.priority = 0 AND NOT {running} AND {line_is_free}, coalesce((SELECT {closed_by} FROM (SELECT 1) {limits}), 'open'), ''
  ), wanted - (scan.state = 'open')
  FROM scan LEFT JOIN d1q_jobs AS job ON job.id = (
    SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = scan.kind AND queue > scan.queue ORDER BY queue, priority DESC LIMIT 1
  )
  WHERE wanted > (scan.state = 'open') AND scan.queue < {last_name}
),
reviewed AS MATERIALIZED (
  SELECT {lane_head} AS job_id FROM (
    SELECT kind, queue FROM scan WHERE state NOT IN ('start', 'queue_paused') UNION ALL SELECT kind, queue FROM urgent WHERE nth > 0
  ) AS lane
),
{right_entries}
INSERT OR IGNORE INTO d1q_lanes (closed_by, opens_at, kind, priority, queue)
SELECT * FROM right_entries
UNION ALL
SELECT 'scan', 0, kind, 0, queue FROM scan WHERE wanted = (state = 'open') OR queue = {last_name}
