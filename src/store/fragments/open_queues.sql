-- For claim.sql: the queues that may give its next ?3 jobs, with the kinds that each has ready and how many may start.
last_turn (queue) AS MATERIALIZED (SELECT coalesce(?9, (SELECT last_queue FROM d1q_totals WHERE id = 1), '')),
top (priority) AS MATERIALIZED (
  SELECT coalesce(max((
    SELECT max(priority) FROM d1q_jobs INDEXED BY d1q_jobs_urgent WHERE stage = 'ready' AND priority > 0 AND kind = value
  )), 0) FROM json_each(?2)
),
running AS MATERIALIZED (SELECT queue, count(*) AS jobs FROM d1q_claims WHERE lease_until >= {now} GROUP BY queue),
-- Each kind's queues in the order of their turns, one seek each. Once ?3 of them lead with a job of the top priority,
-- no later one can have a turn, and the walk stops.
lanes (kind, queue, wraps, limited, room, leads, leaders_before) AS (
  SELECT value, (SELECT queue FROM last_turn), 0, 0, 0, 0, 0 FROM json_each(?2)
  UNION ALL
  SELECT
    lanes.kind, job.queue, job.queue <= (SELECT queue FROM last_turn),
    coalesce(max_running, rate_limit) IS NOT NULL,
    iif(paused, 0, min(
      iif(max_running IS NULL, ?3,
        min(?5, max_running - coalesce((SELECT jobs FROM running WHERE running.queue = job.queue), 0))),
      iif(rate_limit IS NULL, ?3, min(?5, rate_limit - iif(period_started_at + rate_period_ms > {now}, period_used, 0)))
    )),
    job.priority >= (SELECT priority FROM top) AND {free},
    leaders_before + (leads AND room > 0)
  FROM lanes
  -- The next queue by name, or else the first. A blob sorts after all text.
  CROSS JOIN d1q_jobs AS job ON job.id = coalesce(
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lanes.kind
        AND queue > lanes.queue AND queue <= iif(wraps, (SELECT queue FROM last_turn), x'00')
      ORDER BY queue, priority DESC LIMIT 1),
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lanes.kind AND queue <= iif(wraps, '', (SELECT queue FROM last_turn))
      ORDER BY queue, priority DESC LIMIT 1)
  )
  LEFT JOIN d1q_queues ON d1q_queues.name = job.queue
  WHERE leaders_before + (leads AND room > 0) < ?3
),
open AS MATERIALIZED (
  SELECT queue, json_group_array(kind) AS kinds, wraps, limited, room FROM lanes WHERE room > 0 GROUP BY queue COLLATE NOCASE
)
