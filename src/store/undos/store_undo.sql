-- Puts a job, given as for enqueue.sql, in the step of job :job that has just been marked. :step_key is the step's key.
UPDATE d1q_steps SET undo_state = 'stored', child_key = NULL, undo = json_object(
  'kind', :undo ->> 'kind', 'payload', :undo ->> 'payload', 'key', :undo ->> 'idempotency_key', 'step_key', :step_key,
  'queue', coalesce(:undo ->> 'queue', :undo ->> '$.uncompared.queue', 'default'),
  'priority', coalesce(:undo ->> 'priority', :undo ->> '$.uncompared.priority', 0),
  'max_attempts', coalesce(:undo ->> 'max_attempts', :undo ->> '$.uncompared.max_attempts', 20),
  'timeout_ms', :undo ->> 'timeout_ms', 'meta', coalesce(:undo ->> '$.uncompared.meta', :meta)
), undo_callers = (
  WITH RECURSIVE callers (id) AS (
    SELECT :job
    UNION
    SELECT step.job_id FROM callers CROSS JOIN d1q_steps AS step INDEXED BY d1q_steps_child ON step.child_id = callers.id
  )
  SELECT nullif(json_group_array(id), '[]') FROM callers WHERE id <> :job
)
WHERE job_id = :job AND seq = :seq
