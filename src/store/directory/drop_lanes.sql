-- Deletes the entries at the front whose lanes are empty or paused.
WITH RECURSIVE {live_claims}, {front}
DELETE FROM d1q_lanes WHERE closed_by = '' AND opens_at = 0 AND (kind, priority, queue) IN (
  SELECT kind, priority, queue FROM front WHERE state IN ('empty', 'queue_paused')
)
