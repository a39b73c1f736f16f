-- Looks at the next :surveyed lanes, each the ready jobs of one kind and queue, and at the next :jobs due jobs that no run
-- has admitted, and stores the longest wait. Both searches go backwards, so that new arrivals cannot keep them from
-- reaching their end, and then begin again.
WITH RECURSIVE
-- Empty if there is nothing to look at and no finding to clear, and then nothing below is evaluated.
previous AS MATERIALIZED (
  SELECT longest_wait_ms, longest_waiting_id, surveyed_kind, surveyed_queue, surveyed_due_at, surveyed_id
  FROM d1q_totals WHERE id = 1 AND {any_to_survey}
),
{surveyed_lanes},
-- The last finding and its lane are looked at every time, so that it stands until something is done about it.
lanes AS MATERIALIZED (
  SELECT kind, queue, (
    SELECT priority FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = job.kind AND queue = job.queue ORDER BY priority LIMIT 1
  ) AS lowest
  FROM (
    SELECT kind, queue FROM surveyed WHERE step > 0
    UNION ALL
    SELECT kind, queue FROM d1q_jobs WHERE id = (SELECT longest_waiting_id FROM previous)
  ) AS job
  WHERE NOT {paused}
),
in_lanes (id) AS (
  -- The next to start.
  SELECT (
    SELECT id FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lanes.kind AND queue = lanes.queue AND NOT {running}
    ORDER BY priority DESC, due_at LIMIT 1
  ) FROM lanes
  UNION ALL
  -- If higher priorities starve any job, they starve the lowest.
  SELECT (
    SELECT id FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lanes.kind AND queue = lanes.queue AND priority = lowest AND NOT {running}
    ORDER BY due_at LIMIT 1
  ) FROM lanes WHERE EXISTS (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lanes.kind AND queue = lanes.queue AND priority > lowest
  )
  UNION ALL
  -- Jobs that were only just unblocked, or have a run_at in the past, can keep the front fresh while others wait
  -- behind them. This is the last job that may have waited longer than the last finding, a minute on.
  SELECT (
    SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lanes.kind AND queue = lanes.queue AND priority = lowest
      AND due_at < {now} - (SELECT longest_wait_ms FROM previous) - 60000
    ORDER BY due_at DESC LIMIT 1
  ) FROM lanes
),
-- Two seeks, since comparing (due_at, id) as a pair would read every job that shares the due_at.
unadmitted AS MATERIALIZED (
  SELECT * FROM (
    SELECT id, due_at FROM d1q_jobs INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at = (SELECT surveyed_due_at FROM previous)
      AND id < (SELECT surveyed_id FROM previous)
    ORDER BY id DESC LIMIT +:jobs
  )
  UNION ALL
  SELECT * FROM (
    SELECT id, due_at FROM d1q_jobs INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at < coalesce((SELECT surveyed_due_at FROM previous), {now})
    ORDER BY due_at DESC, id DESC LIMIT +:jobs
  )
  LIMIT +:jobs
),
longest AS MATERIALIZED (
  SELECT job.id, {now} - {runnable_since} AS wait_ms
  FROM (
    SELECT longest_waiting_id AS id, 1 AS may_be_paused FROM previous
    UNION ALL
    SELECT id, 0 FROM in_lanes
    UNION ALL
    SELECT id, 1 FROM unadmitted
    UNION ALL
    SELECT (
      SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at < {now}
      ORDER BY due_at LIMIT 1
    ), 1
  ) AS candidate
  CROSS JOIN d1q_jobs AS job ON job.id = candidate.id
  WHERE stage IN ('ready', 'waiting') AND wait_ms > 0
    AND NOT {running} AND NOT (may_be_paused AND {paused}) AND {blocker} IS NULL
  ORDER BY wait_ms DESC LIMIT 1
),
-- These two are empty if their search came to its end.
last_lane AS MATERIALIZED (SELECT kind, queue FROM surveyed WHERE step = :surveyed),
last_job AS MATERIALIZED (SELECT id, due_at FROM unadmitted ORDER BY due_at DESC, id DESC LIMIT 1 OFFSET :jobs - 1),
found (wait_ms, job_id, kind, queue, due_at, id) AS MATERIALIZED (
  SELECT
    coalesce((SELECT wait_ms FROM longest), 0), (SELECT id FROM longest),
    (SELECT kind FROM last_lane), (SELECT queue FROM last_lane), (SELECT due_at FROM last_job), (SELECT id FROM last_job)
  FROM previous
)
UPDATE d1q_totals SET
  longest_wait_ms = wait_ms, longest_waiting_id = job_id, surveyed_kind = kind, surveyed_queue = queue,
  surveyed_due_at = due_at, surveyed_id = found.id
FROM found
-- Beside a paused backlog, say, there is nothing new to write.
WHERE d1q_totals.id = 1 AND (wait_ms, job_id, kind, queue, due_at, found.id)
  IS NOT (longest_wait_ms, longest_waiting_id, surveyed_kind, surveyed_queue, surveyed_due_at, surveyed_id)
