WITH {step_writes}
INSERT INTO d1q_steps (
  job_id, seq, state, attempts, bytes, error, value, finished_at, wakes_at, started_at, name, nth, sort, event_type,
  child_key, branch, rewinds, round
)
SELECT
  job_id, new_seq, new_state, new_attempts, new_bytes, new_error, new_value, new_finished_at, new_wakes_at, new_started_at,
  new_name, new_nth, new_sort, new_event_type, new_child_key, new_branch, new_rewinds, {round}
FROM writes CROSS JOIN d1q_jobs AS job ON job.id = job_id
