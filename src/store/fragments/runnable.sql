-- A due job is neither running, paused nor blocked.
NOT {running} AND NOT EXISTS (SELECT 1 FROM d1q_queues WHERE name = job.queue AND paused) AND {blocker} IS NULL
