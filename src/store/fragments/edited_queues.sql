-- The names of the rows of d1q_queues that the directory has yet to see as they are. Watching a new row takes three
-- writes, so a flood of new rows takes only from the day's spare writes.
SELECT name FROM {unseen_queues} AND (seen IS NULL) = 0
UNION ALL
SELECT * FROM (
  SELECT name FROM {unseen_queues} AND (seen IS NULL) = 1
  LIMIT iif(EXISTS (SELECT 1 FROM {unseen_queues} AND (seen IS NULL) = 1 LIMIT 1 OFFSET 100), {spare_writes} / 3, 100)
)
