-- How long until a delayed job comes due or a spent rate period is over. The + drops an affinity that the index lacks.
SELECT min(at) - {now} AS ms FROM (
  SELECT min(due_at) AS at FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at > {now}
  UNION ALL
  SELECT min(period_started_at + rate_period_ms) + 1 FROM d1q_queues INDEXED BY d1q_queues_spent
  WHERE period_used >= rate_limit AND period_started_at + rate_period_ms >= +{now}
  UNION ALL
  SELECT min(ends_at) + 1 FROM ({spent_pattern_periods})
) AS waits
