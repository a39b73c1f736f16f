-- A wait that runs again needs a new event, so repeats of the old one that came before the job ended are used up.
WITH old AS MATERIALIZED (
  SELECT event_type, max(coalesce(finished_at, started_at)) OVER () AS ended_at, sort = 'event' AND value IS NOT NULL AS took_one
  FROM d1q_steps WHERE job_id = :job AND seq >= :first AND {may_rewind}
)
UPDATE d1q_events SET taken_at = {now}, job_id = :job, is_noticed = 1
WHERE id IN (
  SELECT event.id FROM (SELECT DISTINCT event_type, ended_at FROM old WHERE took_one) AS wait
  CROSS JOIN d1q_events AS event INDEXED BY d1q_events_unused
  WHERE job_key = (SELECT idempotency_key FROM d1q_jobs WHERE id = :job) AND type = event_type AND taken_at IS NULL
    AND created_at <= ended_at
)
