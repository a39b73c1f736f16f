-- Gives an entry to each lane that may have gained work or room since the directory was last brought up to date.
WITH RECURSIVE {live_claims}, {followed},
edited (name) AS (
  SELECT name FROM ({edited_queues})
  UNION SELECT name FROM d1q_seen_queues INDEXED BY d1q_seen_queues_row WHERE stored_as IS NULL
),
ranges (first, last) AS MATERIALIZED (
  SELECT rtrim(name, '*'), iif(name GLOB '*[*]', rtrim(name, '*') || {last_name}, name) FROM edited
  UNION SELECT value, value FROM json_each(:released)
  UNION SELECT 'default', 'default'
),
kinds (kind) AS (
  SELECT '' UNION ALL
  SELECT (SELECT min(kind) FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > kinds.kind)
  FROM kinds WHERE kind IS NOT NULL
),
in_ranges (kind, queue, last) AS (
  SELECT kind, (
    SELECT min(queue) FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = kinds.kind AND queue BETWEEN first AND last
  ), last
  FROM kinds CROSS JOIN ranges WHERE kind > ''
  UNION ALL
  SELECT kind, (
    SELECT min(queue) FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = in_ranges.kind AND queue > in_ranges.queue AND queue <= last
  ), last
  FROM in_ranges WHERE queue IS NOT NULL
),
-- An edit to a ready job leaves no trace in any index, so each tick also looks at the lanes that its survey has reached.
previous AS (SELECT surveyed_kind, surveyed_queue FROM d1q_totals WHERE id = 1),
{surveyed_lanes},
reviewed AS MATERIALIZED (
  SELECT {lane_head} AS job_id FROM (
    SELECT kind, queue FROM d1q_jobs WHERE id > (SELECT last_job_id FROM followed) AND +stage = 'ready'
    UNION SELECT kind, queue FROM {admitted_jobs} AND admitted_at >= (SELECT last_admitted_at FROM followed)
    UNION SELECT kind, queue FROM in_ranges WHERE queue IS NOT NULL
    -- The job of a dead run may outrank the rest of its lane. Each tick looks for those among the claims that it sweeps.
    UNION SELECT kind, queue FROM (
      SELECT kind, queue, lease_until FROM {unswept_claims} LIMIT iif(:surveyed > 0, {claims_a_tick}, 0)
    ) WHERE lease_until < {now}
    -- A lane that is running a job under a limit has an entry, which that job's end corrects. To judge whether it is
    -- full would take reading the claims of every queue.
    UNION SELECT kind, queue FROM surveyed WHERE step > 0 AND NOT EXISTS (
      SELECT 1 FROM (
        SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND kind = surveyed.kind AND queue = surveyed.queue ORDER BY priority DESC LIMIT 10
      ) AS job CROSS JOIN d1q_claims ON job_id = job.id WHERE limited AND lease_until >= {now}
    )
  ) AS lane
),
{right_entries}
INSERT OR IGNORE INTO d1q_lanes (closed_by, opens_at, kind, priority, queue) SELECT * FROM right_entries
