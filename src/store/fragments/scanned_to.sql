-- The queue up to which the lanes of the kind called lane have been scanned.
coalesce((
  SELECT max(queue) FROM d1q_lanes WHERE closed_by = 'scan' AND opens_at = 0 AND kind = lane.kind AND priority = 0
), '')
