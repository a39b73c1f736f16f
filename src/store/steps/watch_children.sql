-- Notes the caller of those children, and their state, so that any edit shows. One that has ended already is left looking changed.
UPDATE d1q_jobs SET
  called_by = :job,
  seen_state = iif(state = 'pending', coalesce(seen_state, state), 'pending'),
  seen_links = iif(seen_state IS NULL, links, seen_links)
WHERE id IN (SELECT child_id FROM d1q_steps WHERE job_id = :job AND seq IN (SELECT value FROM json_each(:calls)))
