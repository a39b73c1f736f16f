-- The directory's open entries for each of :kinds in the order of their turns, each with the true state of its lane.
-- A higher priority goes first, and within one the names go round from the last turn. It stops once :lanes of them have a
-- job to give, not counting those that the claim may pass over because their queues are already at work.
-- It goes with `live_claims`.
turn (queue) AS MATERIALIZED (SELECT {last_turn}),
entries AS NOT MATERIALIZED (SELECT kind, priority, queue FROM d1q_lanes WHERE closed_by = '' AND opens_at = 0),
front (kind, priority, queue, job_id, state, is_at_work, found) AS (
  SELECT value, 1 << 32, '', NULL, 'start', 0, 0 FROM json_each(:kinds)
  UNION ALL
  SELECT
    lane.kind, lane.priority, lane.queue, job.id,
    CASE
      WHEN job.id IS NULL THEN 'empty'
      WHEN {running} OR NOT {line_is_free} THEN iif(job.priority = lane.priority, 'running', 'moved')
      ELSE coalesce((SELECT {closed_by} FROM (SELECT 1) {limits}), iif(job.priority = lane.priority, 'open', 'moved'))
    END,
    coalesce(:slots_held ->> {queue_key}, :slow_queues ->> {queue_key}) IS NOT NULL,
    found + (last.state = 'open' AND NOT is_at_work)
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
  LEFT JOIN d1q_jobs AS job ON job.id = {lane_head}
  WHERE found + (last.state = 'open' AND NOT is_at_work) < :lanes
)
