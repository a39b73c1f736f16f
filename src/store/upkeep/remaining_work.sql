-- What is left to do after this batch, and what is left to do it with. The run claims :kinds.
WITH RECURSIVE {first_lanes},
due (unadmitted) AS MATERIALIZED (
  SELECT EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at <= {now})
)
SELECT
  {writes_left} AS writes_left, {spare_writes} AS spare_writes, {busy_for_ms} AS busy_for_ms, effect_writes,
  first_claim_ms, nullif(kind_usage, '{}') AS kind_usage,
  -- It is read only once the share's burst is partly spent, and from the back, since claims take from the front.
  iif({busy_for_ms} < -1000, 1, EXISTS (
    SELECT 1 FROM json_each(:kinds) AS lane WHERE (
      SELECT 1 FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane.value
        AND NOT EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = job.id AND lease_until >= {now})
      ORDER BY queue DESC, priority, due_at DESC LIMIT 1
    )
  )) AS has_unclaimed,
  unadmitted, iif(unadmitted, {admissions_left}, 0) AS admissions_left,
  iif(unadmitted, EXISTS ({unsearched}), 0) AS unsearched, json_array_length(overtakers) AS overtakers,
  {any_changed} AS changed,
  EXISTS (SELECT 1 FROM d1q_events INDEXED BY d1q_events_unnoticed WHERE is_noticed = 0) OR EXISTS (
    SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_unnoticed
    WHERE sort = 'call' AND state = 'waiting' AND child_id IS NULL AND is_noticed = 0
  ) OR EXISTS ({free_undos}) AS unnoticed,
  EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id > 0)
    AND EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_blocked WHERE blocked_by > 0) AS may_have_circles,
  coalesce((SELECT NOT {young} FROM d1q_jobs WHERE id > {pruned_to} ORDER BY id LIMIT 1), 0)
    -- Most batches find no old job at all, and need not read the sweeps.
    OR iif(EXISTS (
      SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended
      WHERE listed_as IN ('succeeded', 'cancelled') AND listed_at < {now} - :keep_ms
    ), EXISTS (WITH {unswept} SELECT 1 FROM unswept), 0)
    OR EXISTS (SELECT 1 FROM d1q_operations INDEXED BY d1q_operations_age WHERE created_at < {now} - :keep_ms)
    OR EXISTS (SELECT 1 FROM d1q_rejections INDEXED BY d1q_rejections_age WHERE created_at < {now} - :keep_ms)
    OR EXISTS (SELECT 1 FROM d1q_events INDEXED BY d1q_events_job WHERE job_id IS NULL AND created_at < {now} - :keep_ms)
    AS expired,
  {next_period} - {now} AS next_period_in_ms, {has_many_lanes} AS has_many_lanes,
  {any_to_survey} AS any_to_survey
FROM due LEFT JOIN d1q_totals ON d1q_totals.id = 1
