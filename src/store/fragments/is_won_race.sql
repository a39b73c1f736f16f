-- The step is a race, which succeeds without an attempt. Its value is its winner.
(sort = 'do' AND state = 'succeeded' AND attempts = 0)
