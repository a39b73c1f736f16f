-- The first jobs in each range of an index where pending ones wait, with the `part` of each. It takes :ready_cap from
-- the ready index, :due_cap from each range that a tick has yet to look at, and :cap from each of the others.
-- D1 allows five terms in a compound SELECT.
SELECT * FROM (
  SELECT * FROM (
    SELECT 'ready' AS source, queue, {part} AS part FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
    -- Running jobs are in this index too, and must not use up the cap.
    WHERE stage = 'ready' AND kind > '' AND NOT {running} LIMIT :ready_cap
  )
  UNION ALL
  SELECT * FROM (
    SELECT 'due', queue, {part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at <= {now} LIMIT :due_cap
  )
  UNION ALL
  SELECT * FROM (
    SELECT 'changed', queue, {part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_changed WHERE stage = 'changed' LIMIT :due_cap
  )
)
UNION ALL
SELECT * FROM (
  SELECT * FROM (
    SELECT 'scheduled', queue, {part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at > {now} AND due_at < {last_moment} AND NOT {running} LIMIT :cap
  )
  UNION ALL
  SELECT * FROM (
    SELECT 'awaiting', queue, {part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at = {last_moment} AND NOT {running} LIMIT :cap
  )
  UNION ALL
  SELECT * FROM (
    -- A changed job is in this index too, and has been counted above.
    SELECT 'blocked', queue, iif(stage = 'blocked', {part}, NULL) FROM d1q_jobs AS job INDEXED BY d1q_jobs_blocked
    WHERE blocked_by > -9007199254740992 LIMIT :cap
  )
)
