-- Notes which jobs enqueue_undos.sql has just made.
WITH {chosen_undos}
UPDATE d1q_steps SET undo = NULL, (undo_state, child_key) = (
  SELECT :state, d1q_steps.undo ->> 'key' FROM d1q_jobs AS job WHERE id = d1q_steps.job_id AND d1q_steps.round = {undone_round}
)
WHERE (job_id, seq) IN (SELECT job_id, seq FROM chosen)
