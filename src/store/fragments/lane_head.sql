-- The id of the next job to start in the lane called lane, or else of its first, which is running.
coalesce(
  (SELECT id FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lane.kind AND queue = lane.queue AND NOT {running} ORDER BY priority DESC LIMIT 1),
  (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind = lane.kind AND queue = lane.queue ORDER BY priority DESC LIMIT 1)
)
