-- Opens the entries whose time has come. Any lane that is in fact still closed is put back after the claim.
UPDATE OR REPLACE d1q_lanes AS lane SET
  closed_by = '', opens_at = 0, priority = coalesce((SELECT priority FROM d1q_jobs WHERE id = {lane_head}), 0)
WHERE closed_by IN ('max_running', 'rate_limit') AND opens_at <= {now}
