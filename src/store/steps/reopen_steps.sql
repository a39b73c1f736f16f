-- These jobs have ended badly. The steps that caused it run again if the job does: one that started and never ended,
-- those that failed from the culprit on, and the races that the culprit won by failing. An earlier failure was caught,
-- and the handler has acted on it.
WITH culprits AS MATERIALIZED (
  SELECT job.id, coalesce(
    -- The last step whose name and error the job's error quotes.
    (SELECT max(seq) FROM d1q_steps WHERE job_id = job.id AND state = 'failed'
      AND instr(job.error, 'step ' || json_quote(name) || coalesce(' in ' || branch, '') || ': ' || substr(d1q_steps.error, 1, 200))),
    -- Or else a failure that ended its branch, if no step of the handler's own has come after it.
    (SELECT min(seq) FROM (SELECT seq, state, branch FROM d1q_steps WHERE job_id = job.id ORDER BY seq DESC LIMIT 100) AS step
      WHERE step.state = 'failed' AND step.branch IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM d1q_steps WHERE job_id = job.id AND seq > step.seq AND NOT {is_won_race}
          AND (branch IS NULL OR instr(branch, step.branch) = 1)
      )),
    (SELECT max(seq) FROM d1q_steps WHERE job_id = job.id)
  ) AS culprit
  FROM json_each(:jobs) AS ended CROSS JOIN d1q_jobs AS job ON job.id = ended.value
)
UPDATE d1q_steps SET state = 'reopened'
WHERE (job_id, seq) IN (
  SELECT job_id, seq FROM culprits CROSS JOIN d1q_steps ON job_id = culprits.id
  WHERE state = 'started' OR seq >= culprit AND (state = 'failed' OR {is_won_race} AND instr(
    (SELECT branch FROM d1q_steps AS step WHERE step.job_id = culprits.id AND step.seq = culprit),
    coalesce(branch || '/', '') || json_quote(name) || iif(nth, '#' || nth, '') || '/' || value
  ) = 1)
)
