-- The oldest unused event that the wait called step could take, and has not passed over. Its job is called job.
(SELECT id FROM d1q_events INDEXED BY d1q_events_unused
  WHERE job_key = job.idempotency_key AND type = step.event_type AND taken_at IS NULL
    AND (passed_over IS NULL OR NOT instr(passed_over, json_quote({wait_label}) || ':')) AND (for_wait IS NULL OR for_wait = {wait_id})
  ORDER BY id LIMIT 1)
