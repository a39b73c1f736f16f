-- What keeps this job's queue from starting another job, if anything does. It goes with `limits` and `live_claims`.
CASE
  WHEN {paused} THEN 'queue_paused'
  WHEN cap.max_running IS NOT NULL AND cap.max_running <= (SELECT jobs FROM live_claims WHERE queue = job.queue)
    THEN 'max_running'
  WHEN {period_used} >= rate.rate_limit AND {period_ends_at} > {now} THEN 'rate_limit'
END
