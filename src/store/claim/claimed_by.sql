-- What the claim of operation :operation returned, for when its reply was lost. A job that may no longer start has no details.
SELECT claim_token, job_id, payload, queue, (
  SELECT {handed_out} FROM d1q_jobs AS job
  WHERE job.id = job_id AND {unchanged} AND NOT {paused}
) AS details
FROM d1q_claims WHERE claimed_by = :operation
