-- Moves each sweep over the expired jobs that must stay for a follower, and writes none of them. It stops before any
-- other job, which the rest of the slice deletes. It only reads, so it may go ten times as far as a slice.
WITH RECURSIVE {sweeps},
walk (list, began_at, after_at, after_id, walked) AS (
  SELECT list, began_at, after_at, after_id, 0 FROM sweeps
  UNION ALL
  SELECT list, began_at, job.listed_at, job.id, walked + 1
  FROM walk CROSS JOIN d1q_jobs AS job NOT INDEXED ON job.id = coalesce(
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ended
      WHERE listed_as = list AND listed_at = after_at AND id > after_id ORDER BY id LIMIT 1),
    (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ended
      WHERE listed_as = list AND listed_at > after_at ORDER BY listed_at, id LIMIT 1)
  )
  WHERE walked < 10 * :rows AND job.listed_at < {now} - :keep_ms AND {is_followed}
),
-- Beside max(), SQLite takes the other columns from the row that has it.
furthest AS MATERIALIZED (
  SELECT list, began_at, max(walked), after_at, after_id FROM walk WHERE walked > 0 GROUP BY list
)
UPDATE d1q_totals SET sweeps = json_patch(sweeps, (
  SELECT json_group_object(list, json_object('began_at', began_at, 'listed_at', after_at, 'id', after_id))
  FROM furthest
))
WHERE id = 1 AND EXISTS (SELECT 1 FROM furthest)
