-- These jobs have ended badly. The steps that caused it run again if the job does: one that started and never ended,
-- and those that failed from the culprit on. That is the last whose name and error the job's error quotes, or else the
-- job's last step. An earlier failure was caught, and the handler has acted on it.
WITH culprits AS MATERIALIZED (
  SELECT job.id, coalesce(
    (SELECT max(seq) FROM d1q_steps WHERE job_id = job.id AND state = 'failed'
      AND instr(job.error, 'step ' || json_quote(name) || coalesce(' in ' || branch, '') || ': ' || substr(d1q_steps.error, 1, 200))),
    (SELECT max(seq) FROM d1q_steps WHERE job_id = job.id)
  ) AS culprit
  FROM json_each(:jobs) AS ended CROSS JOIN d1q_jobs AS job ON job.id = ended.value
)
UPDATE d1q_steps SET state = 'reopened'
WHERE (job_id, seq) IN (
  SELECT job_id, seq FROM culprits CROSS JOIN d1q_steps ON job_id = culprits.id
  WHERE state = 'started' OR state = 'failed' AND seq >= culprit
)
