-- It begins with each job's last step, so a job that is retried between two slices has no gap among its undone steps.
WITH {changed},
due AS MATERIALIZED (
  SELECT job.id, CAST(step.value AS INTEGER) AS seq FROM changed CROSS JOIN d1q_jobs AS job ON job.id = changed.id
  CROSS JOIN json_each((
    SELECT json_group_array(seq) FROM (
      SELECT seq FROM d1q_steps INDEXED BY d1q_steps_undos WHERE undo_state = 'stored' AND job_id = job.id
      ORDER BY seq DESC LIMIT {edit_rows}
    )
  )) AS step
  WHERE job.state IN ('failed', 'cancelled') LIMIT {edit_rows}
)
UPDATE d1q_steps SET undo_state = 'due' WHERE (job_id, seq) IN (SELECT id, seq FROM due)
