-- For each list that is pruned, a cursor in d1q_jobs_ended. The jobs up to it were followed when it passed them.
-- Nothing tells when one is let go, so a sweep begins again after :keep_ms, or an hour if that is longer. It first gets
-- past the jobs that had expired when it began, or a slow one would never reach them.
sweeps AS MATERIALIZED (
  SELECT list.value AS list, coalesce(sweep.value ->> 'began_at', {now}) AS began_at,
    coalesce(sweep.value ->> 'listed_at', -1e19) AS after_at, sweep.value ->> 'id' AS after_id
  FROM json_each('["cancelled","succeeded"]') AS list
  LEFT JOIN json_each((SELECT sweeps FROM d1q_totals WHERE id = 1)) AS sweep ON sweep.key = list.value AND (
    {now} - (sweep.value ->> 'began_at') BETWEEN 0 AND max(:keep_ms, 3600000) OR EXISTS (
      SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended
      WHERE listed_as = list.value AND listed_at = sweep.value ->> 'listed_at' AND id > sweep.value ->> 'id'
      UNION ALL
      SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended
      WHERE listed_as = list.value AND listed_at > sweep.value ->> 'listed_at'
        AND listed_at < min(sweep.value ->> 'began_at', {now}) - :keep_ms
    )
  )
)
