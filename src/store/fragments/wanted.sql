-- The job has the kind ?2, the queue ?3 and the state ?4, where those are given.
(kind = coalesce(?2, kind) AND queue = coalesce(?3, queue) AND state = coalesce(?4, state))
