-- Two seeks, since comparing (due_at, id) as a pair would read every job that shares the due_at.
SELECT id, version, json_array(due_at, id) AS position, {wanted} AS is_wanted
FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at = ?1 ->> 0 AND id > ?1 ->> 1
UNION ALL
SELECT id, version, json_array(due_at, id), {wanted}
FROM d1q_jobs INDEXED BY d1q_jobs_waiting WHERE stage = 'waiting' AND due_at > coalesce(?1 ->> 0, -9007199254740992)
LIMIT ?5
