-- Corrects the entries at the front whose lanes have closed, or now begin with another priority.
WITH RECURSIVE {live_claims}, {front},
reviewed AS MATERIALIZED (SELECT kind, priority, queue, job_id FROM front WHERE state IN ('max_running', 'rate_limit', 'moved')),
{right_entries}
UPDATE OR REPLACE d1q_lanes AS entry SET (closed_by, opens_at, priority) = (
  SELECT closed_by, opens_at, priority FROM right_entries WHERE queue = entry.queue AND kind = entry.kind
)
WHERE closed_by = '' AND opens_at = 0 AND (kind, priority, queue) IN (SELECT kind, priority, queue FROM reviewed)
