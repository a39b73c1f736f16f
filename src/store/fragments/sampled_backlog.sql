-- The first jobs in each range where pending ones wait outside the ready index, with the `idle_part` of each, or NULL if
-- it is running. It takes :due_cap from each range that a tick has yet to look at, and :cap from each of the others.
held AS MATERIALIZED (
  SELECT count(*) AS running, count(*) FILTER (WHERE (SELECT stage FROM d1q_jobs WHERE id = job_id) = 'ready') AS ready
  FROM d1q_claims WHERE lease_until >= {now}
),
sampled_backlog AS NOT MATERIALIZED (
  -- Only an edit takes a running job out of the ready index, so most requests can spare each job the seek.
  SELECT source, queue, iif((SELECT running > ready FROM held) AND {running}, NULL, part) AS part FROM (
    SELECT * FROM (
      SELECT 'due' AS source, id, queue, {idle_part} AS part FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
      WHERE stage = 'waiting' AND due_at <= {now} LIMIT :due_cap
    )
    UNION ALL
    SELECT * FROM (
      SELECT 'changed', id, queue, {idle_part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_changed
      WHERE stage = 'changed' LIMIT :due_cap
    )
    UNION ALL
    SELECT * FROM (
      SELECT 'scheduled', id, queue, {idle_part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
      WHERE stage = 'waiting' AND due_at > {now} AND due_at < {last_moment} LIMIT :cap
    )
    UNION ALL
    SELECT * FROM (
      SELECT 'awaiting', id, queue, {idle_part} FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
      WHERE stage = 'waiting' AND due_at = {last_moment} LIMIT :cap
    )
    UNION ALL
    SELECT * FROM (
      -- A changed job can be in this index too, and is counted above.
      SELECT 'blocked', id, queue, iif(stage = 'blocked', {idle_part}, NULL) FROM d1q_jobs AS job INDEXED BY d1q_jobs_blocked
      WHERE blocked_by > -9007199254740992 LIMIT :cap
    )
    -- The limit keeps SQLite from copying the outer SELECT, with its subqueries, into each term.
    LIMIT -1
  ) AS job
)
