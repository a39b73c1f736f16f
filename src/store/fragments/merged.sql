-- The jobs of `open` in the order in which they should start: the highest priority first, and at equal priority the
-- queues take turns. The merge holds one job for each queue. Taking it out puts in that queue's next, of whichever kind.
-- A queue's turns count on from the slots that it holds, so the one that holds fewest goes first.
merged (priority, turn, wraps, queue, id, due_at, kinds, limited, room, free, bytes, bytes_ahead, unfit) AS (
  SELECT
    job.priority, coalesce(:slots_held ->> {queue_key}, 0),
    job.queue <= {last_turn}, job.queue,
    job.id, job.due_at, kinds, limited, room, {fits_run}, {job_bytes}, 0, 0
  FROM open
  CROSS JOIN d1q_jobs AS job ON job.id = (
    SELECT first.id FROM json_each(kinds) AS lane
    CROSS JOIN d1q_jobs AS first ON first.id = (
      SELECT id FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind = lane.value AND queue = open.queue AND {free}
      ORDER BY priority DESC, due_at, id LIMIT 1
    )
    ORDER BY first.priority DESC, first.due_at, first.id LIMIT 1
  )
  UNION ALL
  SELECT
    job.priority, iif(job.priority = last.priority, turn + free, 0), wraps, last.queue,
    job.id, job.due_at, kinds, limited, room - free, {free} AND {fits_run},
    {job_bytes}, bytes_ahead + bytes * free, unfit + NOT {fits_run}
  FROM merged AS last
  CROSS JOIN d1q_jobs AS job ON job.id = (
    SELECT next.id FROM json_each(kinds) AS lane
    -- The index mixes directions, so "the entry after" is up to three seeks.
    CROSS JOIN d1q_jobs AS next ON next.id = coalesce(
      (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND kind = lane.value AND queue = last.queue
          AND priority = last.priority AND due_at = last.due_at AND id > last.id
        ORDER BY id LIMIT 1),
      (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND kind = lane.value AND queue = last.queue
          AND priority = last.priority AND due_at > last.due_at
        ORDER BY due_at, id LIMIT 1),
      (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND kind = lane.value AND queue = last.queue AND priority < last.priority
        ORDER BY priority DESC, due_at, id LIMIT 1)
    )
    ORDER BY next.priority DESC, next.due_at, next.id LIMIT 1
  )
  -- A queue that has filled the bytes by itself need not be read further.
  WHERE room - free > 0 AND bytes_ahead + bytes * free < :bytes AND unfit < 200
  ORDER BY 1 DESC, 2, 3, 4
)
