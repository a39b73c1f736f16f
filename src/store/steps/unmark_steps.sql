-- These steps have one attempt, and their handlers were stopped between the mark and the work. So they may still run.
UPDATE d1q_steps SET state = 'reopened'
WHERE (job_id, seq) IN (SELECT value ->> 0, value ->> 1 FROM json_each(:steps)) AND state = 'started'
