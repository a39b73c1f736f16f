-- The next :rows jobs in the index that are older than :keep_ms, and whether each must stay for a follower.
{unswept},
expired AS MATERIALIZED (
  SELECT id, idempotency_key, {is_followed} AS is_followed FROM unswept AS job WHERE stage IS NULL LIMIT +:rows
)
