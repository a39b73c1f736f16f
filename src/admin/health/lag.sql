-- Whether a job has been runnable for over ?1 ms, in at most 86 rows. A lane is the ready jobs of one kind, queue and
-- priority. Here it is [kind, queue, priority, verdict, seeks that found it].
WITH RECURSIVE
-- The index backwards, so that each queue's lowest priority, which starves first, comes first. `spent` counts rows
-- read. As they run out the walk passes over other priorities, and then other queues, so one kind cannot use them all.
lanes (spent, lane) AS (
  SELECT
    -- What the jobs that no tick has admitted may cost, below.
    iif(EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at < {now} - ?1), 21, 0),
    (SELECT json_array({lane_verdict}, 1) FROM d1q_jobs AS found INDEXED BY d1q_jobs_ready
      WHERE stage = 'ready' AND kind > '' ORDER BY kind DESC, queue DESC, priority LIMIT 1)
  UNION ALL
  SELECT
    spent + 1 + (lane ->> 4) + CASE lane ->> 3 WHEN 'busy' THEN 5 WHEN 'paused' THEN 2 ELSE 1 END,
    coalesce(
      (SELECT json_array({lane_verdict}, 1) FROM d1q_jobs AS found INDEXED BY d1q_jobs_ready
        WHERE spent < 27 AND lane ->> 3 IS NOT 'paused'
          AND stage = 'ready' AND kind = lane ->> 0 AND queue = lane ->> 1 AND priority > lane ->> 2
        ORDER BY priority LIMIT 1),
      (SELECT json_array({lane_verdict}, 1 + (spent < 27 AND lane ->> 3 IS NOT 'paused'))
        FROM d1q_jobs AS found INDEXED BY d1q_jobs_ready
        WHERE spent < 42 AND stage = 'ready' AND kind = lane ->> 0 AND queue < lane ->> 1
        ORDER BY queue DESC, priority LIMIT 1),
      (SELECT json_array({lane_verdict}, 1 + (spent < 27) + (spent < 42))
        FROM d1q_jobs AS found INDEXED BY d1q_jobs_ready
        WHERE stage = 'ready' AND kind < lane ->> 0 ORDER BY kind DESC, queue DESC, priority LIMIT 1)
    )
  FROM lanes WHERE lane IS NOT NULL AND lane ->> 3 IS NOT 'lagging' AND spent < 56
)
SELECT CASE
  WHEN EXISTS (SELECT 1 FROM lanes WHERE lane ->> 3 = 'lagging') THEN 1
  ELSE EXISTS (
    SELECT 1 FROM (
      SELECT * FROM (
        SELECT iif({runnable_since} < {now} - ?1, {runnable}, 0) AS lags FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
        WHERE stage = 'waiting' AND due_at < {now} - ?1 ORDER BY due_at LIMIT 3
      )
      -- Whatever their lanes: a stuck job outlives its neighbours and becomes the oldest, or is the last to come.
      UNION ALL
      SELECT * FROM (
        SELECT iif(stage = 'ready' AND {lagging}, NOT {paused}, 0) FROM d1q_jobs AS job
        WHERE id > -9007199254740992 ORDER BY id LIMIT 3
      )
      UNION ALL
      SELECT * FROM (
        SELECT iif(stage = 'ready' AND {lagging}, NOT {paused}, 0) FROM d1q_jobs AS job
        WHERE id < 9007199254740992 ORDER BY id DESC LIMIT 1
      )
    ) WHERE lags
  )
END AS lagging
