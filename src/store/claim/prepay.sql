-- Charges the database's share for each job that the claim before it got. The run's next batch corrects the estimate.
-- A run's first batch has no estimate yet, and goes by the first claims of other runs if those took :slow_ms.
UPDATE d1q_totals
SET busy_until = busy_until + changes() * (:per_job_ms + :per_job_part * coalesce(first_claim_ms, 0))
WHERE id = 1 AND changes() > 0 AND (:per_job_ms > 0 OR first_claim_ms >= :slow_ms)
