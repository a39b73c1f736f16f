-- How long until time alone lets a job start: a delay ends or, :with_leases, the lease of a run that is known to be over
-- lapses. And how long until a rate's period ends. A delay that has ended during this batch has not been seen either.
WITH RECURSIVE {first_lanes}
SELECT (
  SELECT min(moment) FROM (
    SELECT (
      SELECT due_at FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at > {now} - 20
        AND due_at < {last_moment}
      ORDER BY due_at LIMIT 1
    ) AS moment
    UNION ALL
    SELECT min(lease_until) + 1 FROM d1q_claims INDEXED BY d1q_claims_buried
    WHERE :with_leases AND lease_until >= {now} AND {is_buried}
  )
) - {now} AS due_in_ms,
  {next_period} - {now} AS period_in_ms,
  coalesce((SELECT runner_ms FROM d1q_totals WHERE id = 1 AND day = {now} / 86400000), 0) AS runner_ms,
  86400000 - {now} % 86400000 AS day_left_ms
