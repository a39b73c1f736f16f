EXISTS (SELECT 1 FROM d1q_queues WHERE name = job.queue AND paused)
