-- The outcomes of the last hour's runs, or of the newest :runs of them, for each kind. The worst come first.
SELECT
  kind.key AS kind, sum(kind.value ->> 'succeeded') AS succeeded, sum(kind.value ->> 'retried') AS retried,
  sum(kind.value ->> 'failed') AS failed, sum(kind.value ->> 'unknown') AS unknown,
  coalesce(sum(kind.value ->> 'crashes'), 0) AS crashes, coalesce(sum(kind.value ->> 'lone_crashes'), 0) AS lone_crashes,
  sum(kind.value ->> 'total_ms') / sum(kind.value ->> 'timed') AS mean_ms,
  max(iif(kind.value ->> 'timed', kind.value ->> 'max_ms', NULL)) AS max_ms,
  -- Runs of earlier releases did not count these.
  round(total(kind.value ->> 'calls') / sum(iif(kind.value ->> 'calls' IS NULL, NULL, kind.value ->> 'timed')), 1) AS mean_calls,
  round(total(kind.value ->> 'fetches') / sum(iif(kind.value ->> 'calls' IS NULL, NULL, kind.value ->> 'timed')), 1) AS mean_fetches,
  max(iif(kind.value ->> 'timed', kind.value ->> 'max_calls', NULL)) AS max_calls,
  max(iif(kind.value ->> 'timed', kind.value ->> 'max_fetches', NULL)) AS max_fetches
FROM ({last_hours_runs}) AS run, json_each(run.report, '$.kinds') AS kind
GROUP BY kind.key COLLATE NOCASE
ORDER BY failed + unknown DESC, retried DESC, mean_ms DESC, 1
