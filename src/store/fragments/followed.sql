-- How far the directory has followed the jobs. It has no row after a great many new jobs, since a scan is then quicker.
followed AS MATERIALIZED (
  SELECT last_job_id, last_admitted_at FROM d1q_directory
  WHERE id = 1 AND last_job_id >= (SELECT max(id) FROM d1q_jobs) - 10000
)
