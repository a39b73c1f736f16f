-- As `wanted`, where ?4 is 'pending' or one of the parts that the overview counts.
(kind = coalesce(?2, kind) AND queue = coalesce(?3, queue) AND state = 'pending' AND ?4 = CASE
  WHEN ?4 = 'pending' THEN ?4
  WHEN {running} THEN 'running'
  WHEN stage = 'blocked' THEN 'blocked'
  WHEN stage <> 'waiting' THEN 'ready'
  WHEN due_at > {now} THEN 'scheduled'
  WHEN {blocker} IS NULL THEN 'ready'
  ELSE 'blocked'
END)
