-- How many jobs of each queue each run may be running, and all the runs together. A run can hold more than it can run at
-- once. Where `limited` is above 1, it says how many that is.
claims_by_run AS MATERIALIZED (
  SELECT
    queue, {claims_run} AS run, min(lease_until) AS lease_until,
    iif(min(limited) > 1, min(count(*), max(limited)), count(*)) AS jobs
  FROM d1q_claims WHERE lease_until >= {now} GROUP BY queue, run
),
live_claims AS MATERIALIZED (
  SELECT queue, sum(jobs) AS jobs, min(lease_until) AS lease_until FROM claims_by_run GROUP BY queue
)
