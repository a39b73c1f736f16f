-- The wait with the tag :wait, if the job called job still waits there for an event of :event_type.
d1q_steps AS step
WHERE step.job_id = job.id AND step.seq = CAST(:wait AS INTEGER) AND {step_tag} = :wait AND step.round = {round}
  AND job.state = 'pending' AND job.retry_from IS NULL AND step.state = 'waiting' AND step.event_type = :event_type
  AND coalesce(step.wakes_at, {now}) >= {now}
