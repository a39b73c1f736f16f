-- A run that a deploy has cut off counts as ended, and any other as dead.
UPDATE d1q_runs SET ended_at = iif(:was_deployed, {now}, NULL), alive_until = min(alive_until, {now} - 1)
WHERE id = :run AND ended_at IS NULL
