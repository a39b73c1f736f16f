-- A ticket's data is the error, the state (failed, unknown or cancelled) and the number of attempts spent.
WITH {guarded}
UPDATE d1q_jobs SET
  state = ticket.data ->> 1, result = NULL, attempts = min(attempts + (ticket.data ->> 2), 2147483647),
  finished_at = {now}, seen_state = iif({end_needs_upkeep}, 'pending', ticket.data ->> 1), seen_links = links,
  retry_from = NULL, {recorded}, {timed}, {settled}
FROM guarded AS ticket WHERE id = ticket.job_id
