-- Gives a job the final state in :ending. One that has waiters, children or undos is left looking changed, for upkeep.
-- A cancel settles no doubt about whether the job took effect, so that goes in its history.
state = :ending, finished_at = {now}, seen_state = iif({end_needs_upkeep}, state, :ending),
history = iif(
  :ending = 'cancelled' AND (
    state = 'unknown' OR state = 'pending' AND (
      history ->> '$[#-1].ending.state' = 'unknown' AND {awaits_on_failure}
        OR max_attempts = 1 AND EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = d1q_jobs.id AND started)
    )
  ),
  json_insert({recent_history}, '$[#]', json_object(
    'attempt', attempts + (state = 'pending'), 'at', {now}, 'error', 'cancelled when it may have taken effect',
    'in_doubt', json('true')
  )),
  history
),
seen_links = links, blocked_by = NULL, {called_off}, version = min(version + 1, 9007199254740991)
