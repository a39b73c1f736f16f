-- What is left to do after this batch. ?2 is D1Q_KEEP_MS, ?3 the run's kinds and ?4 how much longer it claims.
SELECT
  {writes_left} AS writes_left,
  EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_changed WHERE stage = 'changed')
    OR EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at <= {now})
    AS unadmitted,
  coalesce((SELECT NOT {young} FROM d1q_jobs WHERE id > {pruned_to} ORDER BY id LIMIT 1), 0)
    OR EXISTS (
      SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended
      WHERE listed_as IN ('succeeded', 'cancelled') AND listed_at < {now} - ?2
    )
    OR EXISTS (SELECT 1 FROM d1q_operations INDEXED BY d1q_operations_age WHERE created_at < {now} - ?2)
    OR EXISTS (SELECT 1 FROM d1q_rejections INDEXED BY d1q_rejections_age WHERE created_at < {now} - ?2)
    AS expired,
  (
    SELECT period_started_at + rate_period_ms - {now} FROM d1q_queues INDEXED BY d1q_queues_spent
    WHERE period_used >= rate_limit AND period_started_at + rate_period_ms BETWEEN {now} AND {now} + ?4 AND NOT paused
      AND EXISTS (
        SELECT 1 FROM json_each(?3) AS lane CROSS JOIN d1q_jobs INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND kind = lane.value AND queue = d1q_queues.name
      )
    ORDER BY period_started_at + rate_period_ms LIMIT 1
  ) AS next_period_in_ms
