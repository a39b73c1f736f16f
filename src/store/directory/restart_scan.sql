-- Forgets how far each kind was scanned, if the directory has lost track of the jobs. Otherwise it keeps each kind's last mark.
WITH {followed}
DELETE FROM d1q_lanes AS lane
WHERE closed_by = 'scan' AND (queue < {last_name} AND queue < {scanned_to} OR NOT EXISTS (SELECT 1 FROM followed))
