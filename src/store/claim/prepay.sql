-- Charges the database's share for each job that the claim before it got. The run's next batch corrects the estimate.
UPDATE d1q_totals SET busy_until = busy_until + changes() * :per_job_ms WHERE id = 1 AND changes() > 0
