-- Pending jobs by queue. Only the ready index has the queue in it, so each other range is read from its start, and
-- `seen` shows where a cap cut it short.
SELECT source, queue, nullif(part, 'running') AS part, count(*) AS seen FROM ({sampled_backlog})
GROUP BY source, queue, part
