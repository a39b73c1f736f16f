-- The runs that may have worked in the last hour, or the newest :runs of them. A run lasts up to 15 minutes.
SELECT
  started_at, alive_until, {run_is_dead} AS is_dead,
  -- Runs of earlier releases have only their totals.
  coalesce(report -> 'minutes', json_array(json_array(
    started_at / 60000, coalesce(report ->> 'succeeded', 0), coalesce(report ->> 'retried', 0),
    coalesce(report ->> 'failed', 0), coalesce(report ->> 'unknown', 0)
  ))) AS minutes
FROM d1q_runs WHERE id >= printf('%012x', {now} - 4500000) ORDER BY id DESC LIMIT +:runs
