-- One that is too large to go whole loses its keys and its kind, so that nothing can name it or run it again. Its steps
-- then count as those of a round that is over.
WITH {expired}
UPDATE d1q_jobs SET kind = {pruned_kind}, idempotency_key = lower(hex(randomblob(16))), debounce_key = NULL
WHERE id IN (
  SELECT job.id FROM expired CROSS JOIN d1q_jobs AS job ON job.id = expired.id
  WHERE NOT is_followed AND {has_steps} AND NOT {fits_slice}
    AND NOT EXISTS (SELECT 1 FROM d1q_events INDEXED BY d1q_events_job WHERE job_id = job.id)
)
