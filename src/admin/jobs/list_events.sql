-- Up to :rows events of job :id that no wait has taken, and those of its last :rows others that a wait passed over first.
SELECT {event_columns} FROM d1q_events AS event NOT INDEXED WHERE id IN (
  SELECT * FROM (
    SELECT id FROM d1q_events INDEXED BY d1q_events_unused
    WHERE job_key = (SELECT idempotency_key FROM d1q_jobs WHERE id = :id) AND taken_at IS NULL LIMIT :rows
  )
  UNION ALL
  SELECT id FROM (SELECT id, passed_over FROM d1q_events INDEXED BY d1q_events_job WHERE job_id = :id ORDER BY created_at DESC LIMIT :rows)
  WHERE passed_over IS NOT NULL
)
ORDER BY id
