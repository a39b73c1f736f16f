-- :step, if it is null or names a step, race or map of the job. Otherwise the empty name, which a CHECK refuses.
iif(:step IS NULL OR EXISTS (
  SELECT 1 FROM d1q_jobs AS job CROSS JOIN d1q_steps ON job_id = job.id WHERE job.id = d1q_jobs.id AND round = {round}
    AND (name = :step COLLATE NOCASE OR instr(lower(branch), lower(json_quote(:step))) = 1)
), :step, '')
