-- A run may still hold a job whose undos are about to fall due. The new run_at fences that run out, even if the job is
-- then set to pending by hand, so that no step commits after its undo was decided.
WITH {changed}
UPDATE d1q_jobs SET run_at = {now} + (run_at IS {now})
WHERE id IN (SELECT id FROM changed) AND state IN ('failed', 'cancelled') AND {has_stored_undos}
  AND EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = d1q_jobs.id AND d1q_claims.run_at IS d1q_jobs.run_at)
