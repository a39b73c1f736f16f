-- What a claim hands out of a job, as far as that can be large. See `ClaimedRow::bytes`.
(octet_length(job.payload) + coalesce(octet_length(job.checkpoint), 0) + coalesce(min(octet_length(job.meta), 5000), 0)
  + coalesce(octet_length(job.undoes), 0))
