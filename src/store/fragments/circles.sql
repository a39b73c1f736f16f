-- Those of `calls` whose child waits, through lines, groups and other calls, for the job that has called it.
-- From each job it follows only a few of the jobs that it waits for. If none of them is in a circle, they will end, and
-- a later search follows others. Children that wait alike are searched from once.
waits (caller, child, id, trail, depth) AS (
  SELECT caller, max(job.id), max(job.id), 'its child is job ' || max(job.id), 0
  FROM calls CROSS JOIN d1q_jobs AS job ON job.id = calls.child WHERE job.state = 'pending'
  GROUP BY caller, serial_key, after_group,
    (SELECT job_id FROM d1q_steps INDEXED BY d1q_steps_waiting WHERE job_id = job.id AND state = 'waiting')
  UNION ALL
  SELECT caller, child, next.id, trail || CASE awaited.key
    WHEN 0 THEN ', which is in the serial line ' || json_quote(substr(job.serial_key, 1, 100)) || ' behind job '
    WHEN 1 THEN ', which comes after the group ' || json_quote(substr(job.after_group, 1, 100)) || ' of job '
    ELSE ', which has called job '
  END || next.id, depth + 1
  FROM waits CROSS JOIN d1q_jobs AS job ON job.id = waits.id
  CROSS JOIN json_each((
    SELECT json_group_array(id) FROM (
      SELECT (SELECT min(id) FROM d1q_jobs INDEXED BY d1q_jobs_line WHERE serial_key = job.serial_key AND state = 'pending') AS id
      UNION ALL
      SELECT coalesce(
        (SELECT id FROM d1q_jobs NOT INDEXED WHERE id = caller AND group_key = job.after_group),
        iif((SELECT follows_oldest FROM search), (
          SELECT min(id) FROM d1q_jobs INDEXED BY d1q_jobs_group WHERE group_key = job.after_group AND state = 'pending'
        ), NULL),
        (SELECT max(id) FROM d1q_jobs INDEXED BY d1q_jobs_group WHERE group_key = job.after_group AND state = 'pending')
      )
      UNION ALL
      SELECT child_id FROM d1q_steps INDEXED BY d1q_steps_waiting WHERE job_id = job.id AND state = 'waiting' AND child_id > 0
      LIMIT 22
    )
  )) AS awaited
  CROSS JOIN d1q_jobs AS next ON next.id = awaited.value
  WHERE job.id <> caller AND next.id NOT IN (job.id, child) AND next.state = 'pending' AND depth < 50
  LIMIT 300 + 2 * (SELECT count(*) FROM calls)
),
circles AS MATERIALIZED (
  SELECT child, 'the call would wait for ever: ' || trail || ', which is the caller' AS error FROM waits WHERE id = caller
)
