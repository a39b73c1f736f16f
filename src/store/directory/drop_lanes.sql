-- Deletes the entries at the front whose lanes are empty or paused.
WITH RECURSIVE {doubtful}
DELETE FROM d1q_lanes WHERE closed_by = '' AND opens_at = 0 AND (kind, priority, queue) IN (
  SELECT kind, priority, queue FROM reviewed WHERE (kind, queue) NOT IN (SELECT kind, queue FROM right_entries)
)
