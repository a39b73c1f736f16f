-- The condition of the index d1q_jobs_unique.
unique_key IS NOT NULL AND state = 'pending' AND finished_at IS NULL AND coalesce(seen_state, 'pending') = 'pending'
