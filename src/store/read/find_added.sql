-- The job that has the idempotency key :key, or else the one that holds :unique_key.
SELECT id, idempotency_key AS key, {now} - created_at AS age_ms FROM d1q_jobs WHERE id = coalesce(
  (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = :key),
  (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_unique WHERE unique_key = :unique_key AND {holds_unique_key})
)
