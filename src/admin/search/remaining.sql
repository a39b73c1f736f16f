-- Looks at up to :window jobs, in every index where a match may be. It is one statement, so no job can move meanwhile.
WITH RECURSIVE kinds (kind) AS (
  SELECT coalesce(:kind, (SELECT min(kind) FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > ''))
  UNION ALL
  SELECT (SELECT min(kind) FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > kinds.kind)
  FROM kinds WHERE kind IS NOT NULL AND :kind IS NULL LIMIT :window
), entries (id, version, is_wanted) AS (
  SELECT id, version, stage = 'blocked' AND {wanted_pending} FROM d1q_jobs AS job INDEXED BY d1q_jobs_blocked
  WHERE :state IN ('pending', 'blocked') AND blocked_by > -9007199254740992
  UNION ALL
  SELECT id, version, {wanted_pending} FROM d1q_jobs AS job INDEXED BY d1q_jobs_changed
  WHERE :state IN ('pending', 'ready') AND stage = 'changed'
  UNION ALL
  -- D1 allows five terms in a compound.
  SELECT * FROM (
    SELECT id, version, {wanted_pending} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE :state NOT IN ('failed', 'unknown', 'cancelled') AND stage = 'waiting'
      AND due_at > iif(:state IN ('scheduled', 'backoff'), {now}, -9007199254740992)
      AND due_at <= iif(:state IN ('ready', 'blocked'), {now}, {last_moment})
    UNION ALL
    SELECT id, version, {wanted_pending} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE :state = 'blocked' AND stage = 'waiting' AND due_at = {last_moment}
    LIMIT :window
  )
  UNION ALL
  -- A kind with no job in the queue is an entry too, since it cost a read.
  SELECT id, version, {wanted_ready} FROM kinds LEFT JOIN d1q_jobs AS job INDEXED BY d1q_jobs_ready
    -- Any blob sorts after all text.
    ON stage = 'ready' AND job.kind = kinds.kind AND queue BETWEEN coalesce(:queue, '') AND coalesce(:queue, x'')
  WHERE :state IN ('pending', 'ready') AND kinds.kind IS NOT NULL
  UNION ALL
  SELECT id, version, {wanted} FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = :state
  LIMIT :window
)
{last_look}
