SELECT
  {now} AS now,
  (SELECT last_tick_at FROM d1q_totals WHERE id = 1) AS last_tick_at,
  (SELECT min(job_id) FROM d1q_claims) IS NOT NULL AS any_claims
