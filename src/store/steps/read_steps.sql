-- Each of :ranges is a job's id and two seqs. Each of :polls is a job's id and whether it waits for a child, and finds
-- the waits that an event or a child can end. A step that still waits comes with what could end it, but not its value.
WITH wanted (job_id, first, last) AS (
  SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(:ranges)
  UNION ALL
  SELECT job.id, seq, seq FROM json_each(:polls) AS poll CROSS JOIN d1q_jobs AS job ON job.id = poll.value ->> 0 AND (
    poll.value ->> 1
    OR EXISTS (SELECT 1 FROM d1q_events INDEXED BY d1q_events_unused WHERE job_key = job.idempotency_key AND taken_at IS NULL)
  )
  CROSS JOIN d1q_steps AS step INDEXED BY d1q_steps_waiting ON step.job_id = job.id AND step.state = 'waiting' AND child_id IS NULL
  WHERE sort = 'call' OR sort = 'event' AND {next_event} IS NOT NULL
)
SELECT step.job_id, iif(step.state IN ('succeeded', 'failed'), step.value, NULL) AS value, json_array(
  step.seq, json_array(step.branch, step.name, step.nth), step.sort,
  -- A child that was cancelled only for its parent's sake is called again, if that still wants it.
  iif(step.state IN ('waiting', 'abandoned') AND step.error IN (
    'its child was cancelled: ' || {with_its_parent}, 'its child was cancelled: ' || {without_its_child}
  ), 'reopened', step.state),
  step.attempts, step.rewinds, step.undo_state, step.error, step.wakes_at - {now},
  json(CASE
    WHEN step.state NOT IN ('waiting', 'abandoned') THEN NULL
    WHEN step.sort = 'event' THEN (
      SELECT json_array(event.id, event.created_at - {now}, octet_length(event.payload), NULL)
      FROM d1q_jobs AS job CROSS JOIN d1q_events AS event ON event.id = {next_event}
      WHERE job.id = step.job_id AND event.created_at <= coalesce(step.wakes_at, event.created_at)
    )
    WHEN step.sort = 'call' AND step.child_id IS NULL THEN json_array(
      NULL, coalesce(step.finished_at - {now}, 0), coalesce(octet_length(step.value), 0),
      iif(step.finished_at IS NULL, 'its child was deleted, or replaced under its debounce_key', step.error)
    )
  END)
) AS details
FROM wanted CROSS JOIN d1q_steps AS step ON step.job_id = wanted.job_id AND step.seq BETWEEN first AND last
