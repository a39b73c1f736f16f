-- Follows note_settled.sql. The job waits while another step is in doubt, which a replay would run again.
UPDATE d1q_jobs SET {revived}, attempts = 0
WHERE id = :id AND changes() = 1 AND NOT EXISTS (
  SELECT 1 FROM d1q_jobs AS job CROSS JOIN d1q_steps AS step ON step.job_id = job.id WHERE job.id = :id AND {step_is_in_doubt}
)
