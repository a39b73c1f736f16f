-- Cancels the children that abandon_calls.sql has just left with nobody to wait for them.
UPDATE d1q_jobs SET error = {without_its_child}, {ended_by_hand}
WHERE state = 'pending' AND id IN (
  SELECT child_id FROM d1q_steps AS step
  WHERE job_id = :job AND seq IN (SELECT value FROM json_each(:calls)) AND {has_no_caller}
)
