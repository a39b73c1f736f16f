-- Notes the state and links of jobs that are about to block others, so that any edit to them shows.
WITH {due}
UPDATE d1q_jobs SET seen_state = state, seen_links = links
FROM due WHERE d1q_jobs.id = due.blocker AND seen_state IS NULL
