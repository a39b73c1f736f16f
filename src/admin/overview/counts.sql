-- Jobs by state. The counts of those that have ended stop at :cap.
SELECT
  count(*) FILTER (WHERE part = 'ready') AS ready,
  (SELECT count(*) FROM d1q_claims WHERE lease_until >= {now}) AS running,
  count(*) FILTER (WHERE part = 'scheduled') AS scheduled,
  count(*) FILTER (WHERE part = 'blocked') AS blocked,
  (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = 'failed' LIMIT :cap
  )) AS failed,
  (SELECT count(*) FROM (
    SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_ended WHERE listed_as = 'unknown' LIMIT :cap
  )) AS unknown
FROM ({sampled_backlog})
