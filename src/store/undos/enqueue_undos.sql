-- A job's undos share a serial line, so they run one at a time. A value is joined on as text, since an export may have
-- put raw line breaks in it. OR IGNORE keeps an undo that was spoilt by hand from stopping the queue.
WITH {chosen_undos}
INSERT OR IGNORE INTO d1q_jobs (kind, payload, queue, priority, max_attempts, timeout_ms, meta, idempotency_key, serial_key, undoes)
SELECT
  undo ->> 'kind', undo ->> 'payload', undo ->> 'queue', undo ->> 'priority', undo ->> 'max_attempts', undo ->> 'timeout_ms',
  undo ->> 'meta', undo ->> 'key', 'd1q: the undos of job ' || job.id,
  '{"job":' || json_object('id', job.id, 'key', job.idempotency_key) || ',"step":' || json_quote(name)
    || ',"key":' || (undo -> 'step_key') || iif(step.state = 'succeeded', ',"value":' || coalesce(value, 'null'), '') || '}'
FROM chosen CROSS JOIN d1q_steps AS step ON step.job_id = chosen.job_id AND step.seq = chosen.seq
CROSS JOIN d1q_jobs AS job ON job.id = step.job_id
WHERE step.round = {undone_round} ORDER BY chosen.job_id, chosen.seq DESC
