-- As `wanted`, where :state is 'pending', a `part` of that, or 'backoff'.
(kind = coalesce(:kind, kind) AND queue = coalesce(:queue, queue) AND state = 'pending' AND (
  :state = 'pending' OR iif(:state = 'backoff' AND (crashes > 0 OR {awaits_retry}), 'scheduled', :state) = {part}
))
