-- The index mixes directions, so "the entries after" is a seek for each of its columns. The last goes kind by kind, to
-- reach a queue without reading the others, and a kind that has nothing there still gives a position.
WITH RECURSIVE later_kinds (kind) AS (
  SELECT iif(?2 IS NOT NULL, iif(?1 IS NULL, ?2, NULL), (
    SELECT kind FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind > coalesce(?1 ->> 0, '') ORDER BY kind LIMIT 1
  ))
  UNION ALL
  SELECT (
    SELECT kind FROM d1q_jobs INDEXED BY d1q_jobs_ready
    WHERE stage = 'ready' AND kind > later_kinds.kind ORDER BY kind LIMIT 1
  )
  FROM later_kinds WHERE kind IS NOT NULL AND ?2 IS NULL LIMIT ?5
)
SELECT id, version, json_array(kind, queue, priority, due_at, id) AS position, {wanted_ready} AS is_wanted
FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
WHERE stage = 'ready' AND kind = ?1 ->> 0 AND queue = ?1 ->> 1 AND priority = ?1 ->> 2 AND due_at = ?1 ->> 3
  AND id > ?1 ->> 4
UNION ALL
SELECT id, version, json_array(kind, queue, priority, due_at, id), {wanted_ready}
FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
WHERE stage = 'ready' AND kind = ?1 ->> 0 AND queue = ?1 ->> 1 AND priority = ?1 ->> 2 AND due_at > ?1 ->> 3
UNION ALL
SELECT id, version, json_array(kind, queue, priority, due_at, id), {wanted_ready}
FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
WHERE stage = 'ready' AND kind = ?1 ->> 0 AND queue = ?1 ->> 1 AND priority < ?1 ->> 2
UNION ALL
SELECT id, version, json_array(kind, queue, priority, due_at, id), {wanted_ready}
FROM d1q_jobs AS job INDEXED BY d1q_jobs_ready
WHERE stage = 'ready' AND kind = ?1 ->> 0 AND queue > ?1 ->> 1 AND ?3 IS NULL
UNION ALL
SELECT coalesce(id, 0), coalesce(version, 0), json_array(later_kinds.kind, queue, priority, due_at, id),
  id IS NOT NULL AND {wanted_ready}
FROM later_kinds LEFT JOIN d1q_jobs AS job INDEXED BY d1q_jobs_ready
  -- Any blob sorts after all text.
  ON stage = 'ready' AND job.kind = later_kinds.kind AND queue BETWEEN coalesce(?3, '') AND coalesce(?3, x'')
WHERE later_kinds.kind IS NOT NULL
LIMIT ?5
