-- Records that the step :seq, which is in doubt, has succeeded with :value. Like any write, that moves it to the end.
-- Without :seq there must be only one in doubt, or a repeated request would settle the next.
WITH {seen},
settled AS MATERIALIZED (
  SELECT step.job_id, step.seq, last.seq AS last_seq, last.bytes AS last_bytes
  FROM seen CROSS JOIN d1q_jobs AS job ON job.id = seen.id
  CROSS JOIN d1q_steps AS step ON step.job_id = job.id AND {step_is_in_doubt} AND step.seq = coalesce(
    CAST(:seq AS INTEGER),
    (SELECT iif(count(*) = 1, min(seq), NULL) FROM d1q_steps AS step WHERE step.job_id = job.id AND {step_is_in_doubt})
  )
  CROSS JOIN d1q_steps AS last ON last.job_id = job.id AND last.seq = (SELECT max(seq) FROM d1q_steps WHERE job_id = job.id)
)
UPDATE d1q_steps SET
  state = 'succeeded', value = :value, error = NULL, finished_at = {now}, seq = last_seq + 1,
  bytes = last_bytes + coalesce(octet_length(:value), 0)
FROM settled WHERE d1q_steps.job_id = settled.job_id AND d1q_steps.seq = settled.seq
RETURNING seq
