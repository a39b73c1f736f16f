-- The queues of `lanes` that a claim can take from, each with its kinds and its room. It goes with `live_claims`.
queues AS MATERIALIZED (
  SELECT job.queue, kinds, coalesce(cap.name, rate.name) IS NOT NULL AS limited, {room} AS room
  FROM (
    SELECT queue, json_group_array(DISTINCT kind) AS kinds FROM lanes
    -- A short run passes over a lane that begins with many jobs which are too long for it.
    WHERE :time_left_ms IS NULL OR EXISTS (
      SELECT 1 FROM (
        SELECT kind, max_attempts, timeout_ms, history FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND job.kind = lanes.kind AND job.queue = lanes.queue AND {free}
        ORDER BY priority DESC, due_at, id LIMIT 100
      ) AS job WHERE {fits_run}
    )
    GROUP BY queue COLLATE NOCASE
  ) AS job {limits}
),
open AS NOT MATERIALIZED (SELECT * FROM queues WHERE room > 0)
