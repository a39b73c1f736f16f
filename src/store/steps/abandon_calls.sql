-- Job :job no longer waits for the children of the steps whose seqs are in :calls.
UPDATE d1q_steps SET state = 'abandoned' WHERE job_id = :job AND seq IN (SELECT value FROM json_each(:calls))
