-- Notes the state of the job that hold_rewind.sql has just put in the way, so that any edit to it shows.
UPDATE d1q_jobs SET seen_state = state, seen_links = links
WHERE id = (SELECT blocked_by FROM d1q_jobs WHERE id = :job) AND seen_state IS NULL
