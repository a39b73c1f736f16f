-- The jobs in the index that are older than :keep_ms, from each list's cursor on. A list whose oldest job is no longer
-- followed is read from its start, so that a group which is let go seldom waits for the next sweep.
{sweeps},
starts AS MATERIALIZED (
  SELECT list, after_id, iif(after_id IS NULL OR (
    SELECT stage IS NULL AND NOT {is_followed} FROM d1q_jobs AS job INDEXED BY d1q_jobs_ended
    WHERE listed_as = list AND listed_at < {now} - :keep_ms ORDER BY listed_at LIMIT 1
  ), -1e19, after_at) AS after_at
  FROM sweeps
),
-- SQLite seeks by an id only among equal times, and a whole group may have ended in one millisecond.
unswept AS NOT MATERIALIZED (
  SELECT id, idempotency_key, group_key, stage, state, undoes FROM starts CROSS JOIN d1q_jobs INDEXED BY d1q_jobs_ended
  WHERE listed_as = list AND listed_at = after_at AND id > after_id AND after_at < {now} - :keep_ms
  UNION ALL
  SELECT id, idempotency_key, group_key, stage, state, undoes FROM starts CROSS JOIN d1q_jobs INDEXED BY d1q_jobs_ended
  WHERE listed_as = list AND listed_at > after_at AND listed_at < {now} - :keep_ms
)
