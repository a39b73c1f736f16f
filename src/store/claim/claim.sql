-- Claims the next :jobs jobs that fit in :bytes.
WITH RECURSIVE {first_lanes},
-- With many lanes it takes nothing unless the directory has chosen some, or the first few would get every turn.
lanes (kind, queue) AS (
  SELECT kind, queue FROM (SELECT 1 WHERE NOT {has_many_lanes}) CROSS JOIN first_lanes
  UNION ALL
  SELECT kind, queue FROM json_each(iif(:uses_directory, (SELECT next_jobs FROM d1q_directory WHERE id = 1), NULL)) AS next
  CROSS JOIN d1q_jobs AS job ON job.id = next.value
),
{live_claims}, {open_queues}, {merged},
allowed (jobs) AS MATERIALIZED (SELECT iif({busy_for_ms} > :prepaid_ms, 0, min(:jobs, ({writes_left} + 3) / 4))),
lane AS MATERIALIZED (SELECT kinds ->> 0 AS kind, queue, room, total(json_array_length(kinds)) = 1 AS is_alone FROM open),
chosen (ids) AS MATERIALIZED (
  SELECT coalesce(
    -- A backlog is often one lane, which its index has in order. If its next jobs all fit, they need no merge.
    (SELECT (
      SELECT iif(total(bytes) <= :bytes, json_group_array(id), NULL) FROM (
        SELECT id, {job_bytes} AS bytes FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
        -- It passes every job that other runs hold, and a join does that in half the time of a subquery.
        LEFT JOIN d1q_claims ON job_id = job.id
        WHERE stage = 'ready' AND job.kind = lane.kind AND job.queue = lane.queue
          AND (job_id IS NULL OR NOT {is_held}) AND {line_is_free}
        ORDER BY priority DESC, due_at, id LIMIT (SELECT jobs FROM allowed)
      )
    ) FROM lane WHERE is_alone AND room >= :jobs AND :expects_to_fit AND :time_left_ms IS NULL),
    (SELECT json_group_array(id) FROM (
      SELECT
        id, sum(bytes) OVER so_far - bytes < :bytes AND (NOT limited OR sum(limited) OVER so_far <= :limited_jobs) AS fits
      FROM (SELECT id, limited, bytes, priority, turn FROM merged WHERE free LIMIT (SELECT jobs FROM allowed))
      -- A run with no slot to give takes only jobs that outrank one of its own: a priority, and its queue's slots.
      WHERE :to_outrank IS NULL OR (priority, :to_outrank ->> 1) > (:to_outrank ->> 0, turn + 1)
      WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
    ) WHERE fits)
  )
)

-- The reclaim UPSERT: a new claim, or one taken over from a run whose lease has lapsed.
INSERT INTO d1q_claims (
  job_id, claimed_by, claim_token, lease_until, claimed_at, place, limited, queue, serial_key, kind, run_at, payload
)
SELECT
  job.id, :operation, job.claim_token + 1, {now} + :lease_ms, {now}, next.key + 1,
  iif(queue IN (SELECT queue FROM open WHERE limited), :most_at_once, 0), queue, serial_key, kind, run_at, payload
FROM chosen CROSS JOIN json_each(ids) AS next CROSS JOIN d1q_jobs AS job ON job.id = next.value
WHERE true
ON CONFLICT (job_id) DO UPDATE SET
  claim_token = max(claim_token + 1, excluded.claim_token), died = max(died, started), started = 0,
  reclaimed = reclaimed OR claimed_by NOT GLOB '*.deploy',
  claimed_by = excluded.claimed_by, lease_until = excluded.lease_until, claimed_at = excluded.claimed_at,
  place = excluded.place, limited = excluded.limited, queue = excluded.queue, serial_key = excluded.serial_key,
  kind = excluded.kind, run_at = excluded.run_at, payload = excluded.payload
WHERE lease_until < {now}
RETURNING claim_token, job_id, payload, (SELECT {handed_out} FROM d1q_jobs AS job WHERE job.id = job_id) AS details
