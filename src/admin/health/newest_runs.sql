SELECT
  -- A tick that failed before it had written anything does not show that ticks work.
  source = 'cron' AND NOT (seq = 1 AND voided = 1 AND {run_error} IS NOT NULL) AS is_tick,
  started_at, alive_until, ended_at, {run_is_dead} AS is_dead, {run_error} AS error,
  iif(json_valid(report), report ->> 'claimed' > 0, 0) IS 1 AS has_claimed,
  coalesce(iif(json_valid(report), report ->> 'lone_crashes', 0), 0) AS lone_crashes
FROM d1q_runs WHERE id < '~' ORDER BY id DESC LIMIT :runs
