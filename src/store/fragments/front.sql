-- The directory's open entries for each of :kinds in the order of their turns, until :lanes of them have proved right
-- and have a job to give. A higher priority goes first, and within one the names go round from the last turn.
-- It goes with `live_claims`.
turn (queue) AS MATERIALIZED (SELECT {last_turn}),
entries AS NOT MATERIALIZED (SELECT kind, priority, queue FROM d1q_lanes WHERE closed_by = '' AND opens_at = 0),
front (kind, priority, queue, job_id, gives, given) AS (
  SELECT value, 1 << 32, '', NULL, 0, 0 FROM json_each(:kinds)
  UNION ALL
  SELECT
    lane.kind, lane.priority, lane.queue, job.id,
    job.priority IS lane.priority AND NOT {running} AND {closed_by} IS NULL, given + gives
  FROM front AS last
  CROSS JOIN entries AS lane ON lane.kind = last.kind AND (lane.priority, lane.queue) = (
    -- A blob sorts after all text.
    SELECT priority, queue FROM entries WHERE kind = last.kind AND priority = last.priority AND queue > last.queue
      AND queue <= iif(last.queue > (SELECT queue FROM turn) COLLATE NOCASE, x'', (SELECT queue FROM turn))
    UNION ALL
    SELECT priority, queue FROM entries WHERE kind = last.kind AND priority = last.priority
      AND queue <= iif(last.queue > (SELECT queue FROM turn) COLLATE NOCASE, (SELECT queue FROM turn), NULL)
    UNION ALL
    SELECT priority, queue FROM entries WHERE kind = last.kind AND queue > (SELECT queue FROM turn)
      AND priority = (SELECT priority FROM entries WHERE kind = last.kind AND priority < last.priority)
    UNION ALL
    SELECT priority, queue FROM entries WHERE kind = last.kind AND priority < last.priority
    LIMIT 1
  )
  LEFT JOIN d1q_jobs AS job ON job.id = {lane_head} {limits}
  WHERE given + gives < :lanes
)
