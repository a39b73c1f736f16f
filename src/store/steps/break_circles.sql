-- A job that is enqueued or edited after a call can close a circle too. This searches from a few calls whose children
-- are blocked, at a place that the clock picks, and cancels a child that is in a circle. Its call then fails.
WITH RECURSIVE linked (lowest, highest) AS (
  SELECT (SELECT min(child_id) FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id IS NOT NULL),
    (SELECT max(child_id) FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id IS NOT NULL)
),
middle (id) AS MATERIALIZED (SELECT lowest + {now} % 1000003 * 7919 % (highest - lowest + 1) FROM linked),
sample AS (
  SELECT * FROM (
    SELECT job_id, child_id, state FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id >= (SELECT id FROM middle)
    ORDER BY child_id LIMIT 25
  )
  UNION ALL
  SELECT * FROM (
    SELECT job_id, child_id, state FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id < (SELECT id FROM middle)
    ORDER BY child_id DESC LIMIT 25
  )
),
calls (caller, child) AS MATERIALIZED (
  SELECT job_id, child_id FROM sample CROSS JOIN d1q_jobs AS job ON job.id = child_id
  WHERE sample.state = 'waiting' AND job.stage = 'blocked'
),
-- A group's newest member may itself be stuck in a circle that has no call in it.
search (follows_oldest) AS MATERIALIZED (SELECT randomblob(1) < x'80'),
{circles},
-- Breaking one call may free the others.
first AS MATERIALIZED (SELECT child, error AS circle FROM circles ORDER BY child DESC LIMIT 1)
UPDATE d1q_jobs SET error = circle, {ended_by_hand} FROM first WHERE id = child
