-- The job is still what its claim handed out.
job.state = 'pending' AND job.kind = d1q_claims.kind AND job.run_at IS d1q_claims.run_at
  AND job.payload = d1q_claims.payload
