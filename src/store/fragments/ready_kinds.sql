-- The first 100 kinds that have ready jobs, found with one seek each, and then perhaps a NULL.
ready_kinds (kind) AS (
  SELECT (SELECT kind FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > '' ORDER BY kind LIMIT 1)
  UNION ALL
  SELECT (
    SELECT kind FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind > ready_kinds.kind ORDER BY kind LIMIT 1
  )
  FROM ready_kinds WHERE kind IS NOT NULL LIMIT 100
)
