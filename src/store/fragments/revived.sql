-- Makes a job pending and due. The new run_at also fences out a run that still holds it from before it was cancelled.
-- An expiry that has passed would end it again at once, and another job may hold its unique_key by now.
state = 'pending', run_at = {now}, finished_at = NULL, crashes = 0, blocked_by = NULL, retry_from = NULL,
unique_key = iif({holds_unique_key}, unique_key, NULL),
admitted_at = iif(coalesce(serial_key, after_group) IS NULL, {now}, NULL),
expires_at = iif(
  expires_at IS NULL OR (SELECT {unix_ms} FROM (SELECT expires_at AS given, created_at AS written_at)) <= {now},
  NULL, expires_at
),
seen_state = iif({awaited}, state, 'pending'), seen_links = iif(state = 'pending', coalesce(seen_links, links), links),
version = min(version + 1, 9007199254740991)
