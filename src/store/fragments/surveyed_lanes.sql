-- The :surveyed lanes that come next in the survey, going backwards from where `previous` left off.
surveyed (step, kind, queue) AS (
  -- A blob sorts after all text.
  SELECT 0, coalesce(surveyed_kind, x''), surveyed_queue FROM previous
  UNION ALL
  SELECT step + 1, job.kind, job.queue FROM surveyed CROSS JOIN d1q_jobs AS job ON job.id = coalesce(
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = surveyed.kind AND queue < surveyed.queue ORDER BY queue DESC LIMIT 1),
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind < surveyed.kind ORDER BY kind DESC LIMIT 1)
  )
  WHERE step < :surveyed
)
