-- Nothing is blocked on a changed job, or waking its waiters in slices might never end.
WITH {due}
UPDATE d1q_jobs SET
  blocked_by = due.blocker, admitted_at = iif(due.blocker IS NULL, {now}, NULL), seen_state = state, seen_links = links
FROM due
WHERE d1q_jobs.id = due.id
  AND NOT EXISTS (SELECT 1 FROM d1q_jobs AS blocker WHERE blocker.id = due.blocker AND blocker.stage = 'changed')
