-- Tickets end with the error, the state (failed or unknown) and the number of attempts spent.
WITH {held}
UPDATE d1q_jobs SET
  state = held.ticket ->> 4, result = NULL, attempts = min(attempts + (held.ticket ->> 5), 2147483647),
  finished_at = {now}, seen_state = iif({awaited}, 'pending', held.ticket ->> 4), seen_links = links,
  {recorded}, {settled}
FROM held WHERE id = held.job_id
