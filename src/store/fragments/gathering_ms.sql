-- How long the job called job sleeps on after a child has succeeded, so that many children do not each cost a replay.
-- It is under a second while fewer than ten are left, and at most 25 seconds. A child in a branch counts for a fifth,
-- since a map begins its next item only when the job hears of the last.
(SELECT CAST(10 * min(50, total(weight)) * min(50, total(weight)) AS INTEGER) FROM (
  SELECT iif(branch IS NULL, 1, 0.2) AS weight FROM d1q_steps INDEXED BY d1q_steps_waiting
  WHERE job_id = job.id AND state = 'waiting' AND child_id IS NOT NULL LIMIT 100
))
