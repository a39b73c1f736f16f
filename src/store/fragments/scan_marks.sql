-- The marks that the scan has left among the lanes of the kind called lane.
d1q_lanes WHERE closed_by = 'scan' AND opens_at = 0 AND kind = lane.kind AND priority = 0
