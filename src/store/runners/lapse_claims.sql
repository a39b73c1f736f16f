-- The runner of :run has restarted, so its jobs need not wait for their leases. Those in a line or under max_running
-- still do, since the old instance may not yet know. The new claimed_by fences it out, and says what happened.
UPDATE d1q_claims SET
  claimed_by = :run || iif(:was_deployed, '.deploy', '.death'),
  -- A deploy is no job's fault, but one that may start only once has still started.
  started = iif(:was_deployed AND started = 1, 0, started),
  lease_until = iif(serial_key IS NOT NULL OR EXISTS (
    SELECT 1 FROM (SELECT d1q_claims.queue) AS job CROSS JOIN {rules} WHERE max_running IS NOT NULL
  ), lease_until, 0)
WHERE instr(claimed_by, :run) = 1 AND NOT {is_buried}
