SELECT
  name, {schedule_as_text}, skip_if_pending IN (1, '1') AS skip_if_pending, paused, {next_slot} AS next_at, last_slot,
  CASE
    WHEN defect NOT GLOB 'next_at *' THEN defect
    -- A next_at that only waits for a tick to normalise it is no defect.
    WHEN next_at IS NOT NULL AND {next_at_ms} IS NULL THEN coalesce(defect, error)
    -- The stored error is about the row as a tick last saw it.
    WHEN wakes_at IS NULL AND NOT next_at_changed THEN error
  END AS error,
  iif(error IS NULL, NULL, {now}) AS recheck_at,
  declared_by IS NOT NULL AS declared,
  (
    SELECT json_object(
      'id', id, 'state', state, 'slot', slot, 'attempts', attempts, 'finished_at', finished_at,
      'error', substr(job.error, 1, 200)
    )
    FROM d1q_jobs AS job WHERE id = {last_job}
  ) AS last_job
FROM d1q_schedules AS schedule WHERE name >= coalesce(:first, '') ORDER BY name LIMIT :rows
