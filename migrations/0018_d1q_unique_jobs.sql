-- A job that has ended does not come back into this index when it is retried, so no retry meets another holder.
CREATE UNIQUE INDEX d1q_jobs_unique ON d1q_jobs (unique_key)
WHERE unique_key IS NOT NULL AND state = 'pending' AND finished_at IS NULL AND coalesce(seen_state, 'pending') = 'pending';

UPDATE d1q_schema SET version = 18;
