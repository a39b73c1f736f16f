-- Tickets end with the checkpoint and the delay. The new run_at puts the job behind those that have waited.
WITH {held}
UPDATE d1q_jobs SET
  checkpoint = held.ticket ->> 3, steps = min(steps + 1, 9007199254740991), run_at = {now} + (held.ticket ->> 4),
  admitted_at = {now}, watched = 0, crashes = 0, {settled}
FROM held WHERE id = held.job_id
