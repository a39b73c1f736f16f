-- The entry that the lane of each head in `reviewed` should have. One that is empty or paused has none. One whose jobs are all
-- running stays open, since they may be handed back or their run may die.
states AS MATERIALIZED (
  SELECT job.kind, job.queue, job.priority, iif({running}, NULL, {closed_by}) AS closed_by, {period_ends_at} AS period_ends_at
  FROM reviewed CROSS JOIN d1q_jobs AS job ON job.id = reviewed.job_id {limits}
),
right_entries AS MATERIALIZED (
  SELECT
    coalesce(closed_by, '') AS closed_by,
    CASE closed_by
      WHEN 'rate_limit' THEN period_ends_at
      -- The run that ends one of its jobs says so. This is for a run that dies.
      WHEN 'max_running' THEN (SELECT lease_until + 1 FROM live_claims WHERE queue = states.queue)
      ELSE 0
    END AS opens_at,
    kind, iif(closed_by IS NULL, priority, 0) AS priority, queue
  FROM states WHERE closed_by IS NOT 'queue_paused'
)
