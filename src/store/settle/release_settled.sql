-- guard.sql has found that these claims are ours.
WITH {tickets}
DELETE FROM d1q_claims WHERE job_id IN (SELECT job_id FROM tickets)
