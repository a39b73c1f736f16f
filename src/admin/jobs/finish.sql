-- Gives jobs the final state ?3. One that others wait for is left looking changed, which is what wakes them.
WITH {seen}
UPDATE d1q_jobs SET
  state = ?3, finished_at = {now}, seen_state = iif({awaited}, state, ?3), seen_links = links, blocked_by = NULL,
  version = min(version + 1, 9007199254740991)
FROM seen WHERE d1q_jobs.id = seen.id
RETURNING id
