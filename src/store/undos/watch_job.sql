-- Notes the state of a job that has an undo, so that any edit shows.
UPDATE d1q_jobs SET seen_state = state, seen_links = links WHERE id = :job AND seen_state IS NULL
