-- Raises :label and the circle, if a child that job :job has just called would wait for that job.
WITH RECURSIVE calls (caller, child) AS MATERIALIZED (
  SELECT job_id, child_id FROM d1q_steps WHERE job_id = :job AND seq IN (SELECT value FROM json_each(:calls))
),
search (follows_oldest) AS MATERIALIZED (SELECT false),
{circles}
SELECT json_extract('{}', :label || replace(error, ';', ',') || ';') FROM circles
