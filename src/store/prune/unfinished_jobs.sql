-- A job that was ended between its steps goes whole. Retried with only some of them, it would repeat their effects.
-- So the last job here can take the slice past :rows, by less than as many again.
WITH {prunable}
DELETE FROM d1q_jobs WHERE id IN (
  SELECT job.id FROM prunable CROSS JOIN d1q_jobs AS job ON job.id = prunable.id AND {has_steps} AND {fits_slice}
    AND NOT EXISTS (SELECT 1 FROM d1q_events INDEXED BY d1q_events_job WHERE job_id = job.id)
  CROSS JOIN d1q_steps AS step ON step.job_id = job.id LIMIT +:rows
)
