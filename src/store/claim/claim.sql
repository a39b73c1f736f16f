-- ?1 the day's allowance, ?2 kinds, ?3 jobs, ?4 bytes, ?5 jobs of limited queues, ?6 lease, ?7 run, ?8 operation,
-- ?9 the queue whose turn came last.
WITH RECURSIVE
{open_queues},
-- A merge that holds one job for each queue. Taking it out puts in that queue's next, from whichever kind has it.
merged (priority, turn, wraps, queue, id, due_at, kinds, limited, room, free, bytes, bytes_ahead) AS (
  SELECT
    head.priority, 0, wraps, head.queue,
    head.id, head.due_at, kinds, limited, room, 1, octet_length(head.payload), 0
  FROM open
  CROSS JOIN d1q_jobs AS head ON head.id = (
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
    job.id, job.due_at, kinds, limited, room - free, {free}, octet_length(job.payload), bytes_ahead + bytes * free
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
  WHERE room - free > 0 AND bytes_ahead + bytes * free < ?4
  ORDER BY 1 DESC, 2, 3, 4
),
chosen AS MATERIALIZED (
  SELECT
    id, limited, count(*) OVER so_far AS place,
    sum(bytes) OVER so_far - bytes < ?4 AND (NOT limited OR sum(limited) OVER so_far <= ?5) AS fits
  FROM (SELECT id, limited, bytes FROM merged WHERE free LIMIT min(?3, ({writes_left} + 3) / 4))
  WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
)
INSERT INTO d1q_claims (
  job_id, claimed_by, claim_token, lease_until, claimed_at, place, limited, queue, serial_key, kind, run_at, payload
)
SELECT
  job.id, ?8, job.claim_token + 1, {now} + ?6, {now}, place, limited, queue, serial_key, kind, run_at, payload
FROM chosen CROSS JOIN d1q_jobs AS job ON job.id = chosen.id
WHERE fits
ON CONFLICT (job_id) DO UPDATE SET
  claim_token = max(claim_token + 1, excluded.claim_token), reclaimed = 1, died = died OR started, started = 0,
  claimed_by = excluded.claimed_by, lease_until = excluded.lease_until, claimed_at = excluded.claimed_at,
  place = excluded.place, limited = excluded.limited, queue = excluded.queue, serial_key = excluded.serial_key,
  kind = excluded.kind, run_at = excluded.run_at, payload = excluded.payload
WHERE lease_until < {now}
RETURNING claim_token, job_id, payload, (SELECT {handed_out} FROM d1q_jobs AS job WHERE job.id = job_id) AS details
