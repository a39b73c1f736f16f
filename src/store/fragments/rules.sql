-- The rows of d1q_queues that apply to this job's queue, most specific first: its own, and then each pattern that
-- matches. It costs one seek for each length that patterns have, however many there are.
json_each((
  WITH RECURSIVE prefix (size) AS (
    SELECT 200 UNION ALL
    SELECT (
      SELECT max(length(name)) - 1 FROM d1q_queues INDEXED BY d1q_queues_patterns
      WHERE name GLOB '*[*]' AND length(name) <= size
    ) AS shorter FROM prefix WHERE shorter >= 0
  )
  SELECT json_group_array(size) FROM prefix
)) AS prefix
CROSS JOIN d1q_queues AS rule ON rule.name = iif(prefix.key = 0, job.queue, substr(job.queue, 1, prefix.value) || '*')
