-- Corrects the entries at the front whose lanes have closed, or now begin with another priority.
WITH RECURSIVE {live_claims}, {front},
reviewed AS MATERIALIZED (SELECT kind, priority, queue, job_id FROM front WHERE state IN ('max_running', 'rate_limit', 'moved')),
{right_entries},
moves AS MATERIALIZED (
  SELECT reviewed.priority AS was, right_entries.* FROM reviewed CROSS JOIN right_entries USING (kind, queue)
)
UPDATE OR REPLACE d1q_lanes AS entry SET closed_by = moves.closed_by, opens_at = moves.opens_at, priority = moves.priority
FROM moves
-- With the join alone, SQLite would read every open entry.
WHERE entry.closed_by = '' AND entry.opens_at = 0 AND (entry.kind, entry.priority, entry.queue) IN (SELECT kind, was, queue FROM moves)
  AND (+entry.kind, +entry.priority, +entry.queue) = (moves.kind, was, moves.queue)
