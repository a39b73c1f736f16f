-- The runners that hold a job which has been cancelled, ended by hand or deleted.
WITH cancelled AS MATERIALIZED (
  SELECT DISTINCT {claims_run} AS run FROM d1q_claims
  WHERE lease_until >= {now} AND NOT EXISTS (SELECT 1 FROM d1q_jobs WHERE id = job_id AND state = 'pending')
)
SELECT runner FROM cancelled CROSS JOIN d1q_runs INDEXED BY sqlite_autoindex_d1q_runs_1 ON id = run WHERE runner IS NOT NULL
