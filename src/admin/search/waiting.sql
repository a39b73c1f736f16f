-- Two seeks, since comparing (due_at, id) as a pair would read every job that shares the due_at.
-- Scheduled jobs are all in the future, and ready and blocked ones in the past.
SELECT id, version, json_array(due_at, id) AS position, {wanted_pending} AS is_wanted
FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at = ?1 ->> 0 AND id > ?1 ->> 1
UNION ALL
SELECT id, version, json_array(due_at, id), {wanted_pending}
FROM d1q_jobs AS job INDEXED BY d1q_jobs_waiting
WHERE stage = 'waiting' AND due_at > coalesce(?1 ->> 0, iif(?4 = 'scheduled', {now}, -9007199254740992))
  AND due_at <= iif(?4 IN ('ready', 'blocked'), {now}, 9007199254740992)
LIMIT ?5
