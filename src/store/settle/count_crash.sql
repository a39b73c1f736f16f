-- Tickets end with the error and the delay. No attempt is spent.
WITH {held}
UPDATE d1q_jobs SET run_at = {now} + (held.ticket ->> 4), watched = 1, crashes = crashes + 1, {recorded}, {settled}
FROM held WHERE id = held.job_id
