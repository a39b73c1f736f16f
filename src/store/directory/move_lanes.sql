-- Corrects the entries at the front whose lanes have closed, or now begin with another priority.
WITH RECURSIVE {doubtful},
moves AS MATERIALIZED (
  SELECT reviewed.priority AS was, right_entries.* FROM reviewed CROSS JOIN right_entries USING (kind, queue)
  WHERE closed_by <> '' OR right_entries.priority <> was
)
UPDATE OR REPLACE d1q_lanes AS entry SET closed_by = moves.closed_by, opens_at = moves.opens_at, priority = moves.priority
FROM moves
WHERE entry.closed_by = '' AND entry.opens_at = 0 AND entry.kind = moves.kind AND entry.priority = was
  AND entry.queue = moves.queue
