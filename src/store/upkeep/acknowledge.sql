-- Once nothing waits for a changed job, it takes the place that its new state and links give it.
WITH {changed}
UPDATE d1q_jobs SET
  seen_state = state, seen_links = links, blocked_by = NULL,
  finished_at = CASE
    WHEN state = 'pending' THEN NULL
    WHEN seen_state = 'pending' OR seen_state = state THEN coalesce(finished_at, {now})
    ELSE {now}
  END,
  admitted_at = iif(coalesce(serial_key, after_group) IS NULL, {now}, NULL),
  -- One that was cancelled in its sleep, and must now go back to an earlier step, does not sleep on.
  run_at = iif(state = 'pending' AND due_at > {now} AND (retry_from IS NOT NULL OR EXISTS (
    SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_undos WHERE undo_state IN ('due', 'enqueued') AND job_id = d1q_jobs.id
  )), {now}, run_at),
  unique_key = iif(state <> 'pending' OR {holds_unique_key}, unique_key, NULL),
  crashes = iif(state = 'pending' AND finished_at IS NOT NULL, 0, crashes)
FROM changed WHERE d1q_jobs.id = changed.id AND NOT {blocks_others}
  AND (state = 'pending' OR NOT {is_called}) AND (state NOT IN ('failed', 'cancelled') OR NOT {has_stored_undos})
  AND (state <> 'cancelled' OR NOT (SELECT EXISTS ({own_children}) FROM (SELECT d1q_jobs.id) AS parent))
