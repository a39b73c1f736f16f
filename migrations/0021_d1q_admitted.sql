-- The directory of lanes finds new jobs by their ids, and here those that have become ready since they were enqueued.
-- It looks at the default queue every time, which spares the jobs of that queue a write.
CREATE INDEX d1q_jobs_admitted ON d1q_jobs (admitted_at)
WHERE stage = 'ready' AND admitted_at IS NOT NULL AND queue <> 'default';

UPDATE d1q_schema SET version = 21;
