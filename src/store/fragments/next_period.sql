-- When a rate limit next lets a job of :kinds start. It goes with `first_lanes`.
CASE
  WHEN NOT EXISTS (SELECT 1 FROM {rates} AND (name GLOB '*[*]') >= 0) THEN NULL
  WHEN {has_many_lanes} THEN (SELECT min(opens_at) FROM d1q_lanes WHERE closed_by = 'rate_limit' AND opens_at >= {now})
  ELSE (
    SELECT min({period_ends_at}) FROM first_lanes AS job {rate}
    WHERE {period_used} >= rate.rate_limit AND {period_ends_at} >= {now} AND NOT {paused}
  )
END
