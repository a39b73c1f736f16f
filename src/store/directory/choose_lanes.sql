-- Leaves the next claim a job from each lane that it should read, and notes how far the directory has followed the jobs.
WITH RECURSIVE {live_claims}, {front},
position AS MATERIALIZED (
  SELECT
    coalesce((SELECT max(id) FROM d1q_jobs), 0) AS last_job_id,
    -- More may be admitted in this very millisecond.
    coalesce(min((SELECT max(admitted_at) + 1 FROM {admitted_jobs} AND admitted_at >= 0), {now}), 0) AS last_admitted_at,
    (SELECT json_group_array(job_id) FROM (SELECT job_id FROM front WHERE job_id IS NOT NULL LIMIT 100000)) AS next_jobs
)
INSERT OR REPLACE INTO d1q_directory (id, last_job_id, last_admitted_at, next_jobs)
SELECT 1, * FROM position
WHERE (last_job_id, last_admitted_at, next_jobs) IS NOT (
  SELECT last_job_id, last_admitted_at, next_jobs FROM d1q_directory WHERE id = 1
)
