-- Some job is due, or d1q_totals still says that one is waiting.
(longest_waiting_id IS NOT NULL
  OR EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > '')
  OR EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at <= {now}))
