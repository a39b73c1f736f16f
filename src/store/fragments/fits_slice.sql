-- The job's steps are few enough for one slice of :rows.
((SELECT max(seq) FROM d1q_steps WHERE job_id = job.id) <= :rows)
