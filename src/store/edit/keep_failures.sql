-- Follows resume_settled.sql. The job's end had reopened its last failures for a retry, but nobody has asked for one.
UPDATE d1q_steps SET state = iif(error IS NULL, 'succeeded', 'failed')
WHERE job_id = :id AND state = 'reopened' AND finished_at IS NOT NULL AND changes() = 1
