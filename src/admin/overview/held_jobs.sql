-- The claims whose leases have not lapsed, by run and kind.
SELECT
  run, runner, kind, jobs, long_jobs, {now} - claimed_at AS held_ms,
  is_silent OR id IS NOT NULL AND (ended_at IS NOT NULL OR {run_is_dead}) AS is_stranded
FROM (
  SELECT
    {claims_run} AS run, kind, count(*) AS jobs, min(claimed_at) AS claimed_at,
    count(*) FILTER (WHERE claimed_at < {now} - :long_ms) AS long_jobs,
    -- A run renews a lease once a quarter of it is spent.
    {is_buried} OR lease_until < {now} + :lease_ms / 2 AS is_silent
  FROM d1q_claims WHERE lease_until >= {now} GROUP BY run, kind, is_silent
)
LEFT JOIN d1q_runs INDEXED BY sqlite_autoindex_d1q_runs_1 ON id = run
