-- Rewrites an alert that is still gathering failures, and makes it due if :releases. One that has been tried is left.
UPDATE d1q_jobs INDEXED BY d1q_jobs_key
SET payload = :payload, run_at = iif(:releases, NULL, run_at), admitted_at = iif(:releases, {now}, admitted_at)
WHERE idempotency_key = :key AND state = 'pending' AND attempts = 0
  AND NOT EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = d1q_jobs.id)
