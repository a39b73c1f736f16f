-- Each of :steps is a job's id, the seq of a wait that has taken an event, and why it cannot use that event. Another wait
-- may still take it, until so many have refused it that their reasons would not fit.
WITH misfits AS MATERIALIZED (
  SELECT json_object({wait_label}, substr(misfit.value ->> 2, 1, 300)) AS reason, (
    SELECT id FROM d1q_events INDEXED BY d1q_events_job
    WHERE job_id = step.job_id AND type = step.event_type AND taken_at IS NOT NULL AND payload = step.value
    ORDER BY created_at DESC LIMIT 1
  ) AS event_id
  FROM json_each(:steps) AS misfit CROSS JOIN d1q_steps AS step ON step.job_id = misfit.value ->> 0 AND step.seq = misfit.value ->> 1
)
UPDATE d1q_events SET
  passed_over = json_patch(iif(json_valid(passed_over), passed_over, '{}'), reason),
  taken_at = iif(octet_length(passed_over) > 10000, taken_at, NULL)
FROM misfits WHERE id = event_id
