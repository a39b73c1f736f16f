-- How many jobs each runner holds.
WITH held AS MATERIALIZED (
  SELECT {claims_run} AS run, count(*) AS jobs
  FROM d1q_claims WHERE lease_until >= {now} AND NOT {is_buried} GROUP BY run
)
SELECT runner, sum(jobs) AS jobs FROM held CROSS JOIN d1q_runs INDEXED BY sqlite_autoindex_d1q_runs_1 ON id = run
WHERE runner IS NOT NULL GROUP BY runner
