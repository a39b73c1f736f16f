-- The ready count stops at ?1, and the others at ?2.
-- Jobs that no tick has yet looked at count as what it would make them.
WITH unadmitted AS MATERIALIZED (
  SELECT count(*) FILTER (WHERE is_free) AS ready, count(*) FILTER (WHERE NOT is_free) AS blocked FROM (
    SELECT {blocker} IS NULL AS is_free FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
    WHERE stage = 'waiting' AND due_at <= {now} LIMIT ?1
  )
),
-- A running job is still in the ready index.
held AS MATERIALIZED (
  SELECT count(*) AS running, count(*) FILTER (WHERE (SELECT stage FROM d1q_jobs WHERE id = job_id) = 'ready') AS jobs
  FROM d1q_claims WHERE lease_until >= {now}
)
SELECT
  ready - held.jobs + (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > '' LIMIT ?1 + (SELECT jobs FROM held)
  )) + (SELECT count(*) FILTER (WHERE state = 'pending') FROM (
    SELECT state FROM d1q_jobs INDEXED BY d1q_jobs_changed WHERE stage = 'changed' LIMIT ?1
  )) AS ready,
  running,
  (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at > {now} LIMIT ?2
  )) AS scheduled,
  blocked + (SELECT count(*) FILTER (WHERE stage = 'blocked') FROM (
    SELECT stage FROM d1q_jobs INDEXED BY d1q_jobs_blocked WHERE blocked_by > -9007199254740992 LIMIT ?2
  )) AS blocked,
  (SELECT count(*) FROM (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = 'failed' LIMIT ?2)) AS failed,
  (SELECT count(*) FROM (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = 'unknown' LIMIT ?2)) AS unknown
FROM unadmitted CROSS JOIN held
