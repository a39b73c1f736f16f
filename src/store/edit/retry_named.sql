-- A pending job that is already due keeps its place, and one that is running is left to finish. If :step is given and
-- names no step, race or map of the job, the empty name makes a CHECK refuse it.
UPDATE d1q_jobs SET {revived}, retry_from = iif(:step IS NULL OR EXISTS (
  SELECT 1 FROM d1q_jobs AS job CROSS JOIN d1q_steps ON job_id = job.id WHERE job.id = d1q_jobs.id AND round = {round}
    AND (name = :step COLLATE NOCASE OR instr(lower(branch), lower(json_quote(:step))) = 1)
), :step, '')
WHERE id = (
  SELECT id FROM d1q_jobs AS job
  WHERE id = {named_job} AND iif(state = 'pending', due_at > {now} AND NOT {running}, state <> 'succeeded')
    AND kind <> {pruned_kind}
)
