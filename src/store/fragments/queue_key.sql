-- Looks this job's queue up in a `ByName`.
('x' || hex(lower(job.queue)))
