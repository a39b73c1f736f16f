-- Moves on past the claims that drop_orphans.sql has looked at and left, and begins again once there are no more.
WITH reached (job_id) AS MATERIALIZED (
  SELECT (SELECT job_id + 1 FROM {unswept_claims} LIMIT 1 OFFSET {claims_a_tick} - changes())
)
UPDATE d1q_totals SET swept_claim = job_id FROM reached WHERE id = 1 AND swept_claim IS NOT job_id
