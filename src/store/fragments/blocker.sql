-- A job that this one must wait for. The latest is likeliest to end last, which spares another look.
coalesce(
  (SELECT max(id) FROM d1q_jobs INDEXED BY d1q_jobs_line
    WHERE serial_key = job.serial_key AND state = 'pending' AND id < job.id),
  (SELECT max(id) FROM d1q_jobs INDEXED BY d1q_jobs_group WHERE group_key = job.after_group AND state = 'pending'),
  (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_group
    WHERE NOT job.despite_failures AND group_key = job.after_group AND state IN ('failed', 'unknown') LIMIT 1),
  ({unfinished_undos})
)
