-- The ready count stops at :due_cap, and the others at :cap.
WITH {sampled_backlog}
SELECT
  -- A running job is still in the ready index.
  count(*) FILTER (WHERE part = 'ready') - (SELECT ready FROM held) + (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ready WHERE stage = 'ready' AND kind > ''
    LIMIT :due_cap + (SELECT ready FROM held)
  )) AS ready,
  count(*) FILTER (WHERE part = 'scheduled') AS scheduled,
  count(*) FILTER (WHERE part = 'blocked') AS blocked,
  (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = 'failed' LIMIT :cap
  )) AS failed,
  (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = 'unknown' LIMIT :cap
  )) AS unknown
FROM sampled_backlog
