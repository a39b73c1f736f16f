-- How an event's passed_over names the wait called step. The waits of a loop share it.
(coalesce(step.branch || '/', '') || step.name)
