-- How many jobs of this job's queue the claim may take. It goes with `limits` and `live_claims`.
iif({paused}, 0, min(
  coalesce(:slow_queues ->> {queue_key}, :jobs),
  -- If the other runs leave a place for every job that this one can run at once, it may hold any number.
  iif(cap.name IS NULL, :jobs, min(:limited_jobs, (
    SELECT iif(cap.max_running - total(jobs * (run <> :run)) >= :most_at_once, :jobs, cap.max_running - total(jobs))
    FROM claims_by_run WHERE claims_by_run.queue = job.queue
  ))),
  iif(rate.name IS NULL, :jobs, min(
    rate.rate_limit - iif({period_ends_at} > {now}, {period_used}, 0),
    -- Jobs that are claimed ahead may start :ahead_ms from now, and that must be within their period.
    iif(rate.rate_period_ms < :ahead_ms OR {period_ends_at} - {now} BETWEEN 1 AND :ahead_ms,
      :limited_jobs - :limited_ahead, :limited_jobs)
  ))
))
