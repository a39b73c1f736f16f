-- The queue up to which the lanes of the kind called lane have been scanned.
coalesce((SELECT max(queue) FROM {scan_marks}), '')
