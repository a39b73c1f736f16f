-- The queue whose turn came last. Turns go round in the order of the names.
coalesce(:last_queue, (SELECT last_queue FROM d1q_totals WHERE id = 1), '')
