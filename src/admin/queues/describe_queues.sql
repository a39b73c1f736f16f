-- The queues named in :names, each with its own row, what all the matching rows make of it, and up to :cap of its ready
-- jobs counted.
WITH RECURSIVE {ready_kinds}, {live_claims},
kinds AS MATERIALIZED (SELECT kind FROM ready_kinds)
SELECT
  coalesce(own.name, asked) AS name, own.name IS NOT NULL AS has_row, asked GLOB '*[*]' AS is_pattern,
  own.paused IS 1 AS paused, own.max_running, own.rate_limit, own.rate_period_ms,
  json_object(
    'paused_by', json((SELECT json_group_array(DISTINCT name) FROM ({pausing_rules}))),
    'max_running', cap.max_running, 'max_running_from', cap.name,
    'rate_limit', rate.rate_limit, 'rate_period_ms', rate.rate_period_ms, 'rate_from', rate.name
  ) AS in_effect,
  coalesce((SELECT jobs FROM live_claims WHERE queue = asked), 0) AS running,
  (SELECT count(*) FROM (
    SELECT 1 FROM kinds CROSS JOIN d1q_jobs AS job INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND job.kind = kinds.kind AND job.queue = asked AND {part} = 'ready' LIMIT :cap
  )) AS found
FROM (SELECT value AS asked, value AS queue FROM json_each(:names)) AS job
LEFT JOIN d1q_queues AS own ON own.name = asked {limits}
