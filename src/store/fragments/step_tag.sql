-- Names the step called step for as long as it does not change. A later round may use its seq again.
(step.seq || ':' || step.started_at)
