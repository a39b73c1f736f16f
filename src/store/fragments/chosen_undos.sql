-- The undos to enqueue now, last step first: the next :rows that are due, or those of job :job whose seqs are in :seqs.
chosen AS MATERIALIZED (
  SELECT step.job_id, step.seq
  FROM (
    SELECT * FROM ({free_undos} ORDER BY job_id DESC, seq DESC LIMIT +:rows)
    UNION ALL
    SELECT :job, value FROM json_each(:seqs)
  ) AS named
  CROSS JOIN d1q_steps AS step ON step.job_id = named.job_id AND step.seq = named.seq
  WHERE step.undo IS NOT NULL
)
