-- How many jobs a claim could take, up to :jobs. It takes none, and so goes by the directory as the last claim left it.
WITH RECURSIVE {first_lanes}, {live_claims}, {front},
lanes (kind, queue) AS (
  SELECT kind, queue FROM first_lanes
  UNION ALL
  SELECT kind, queue FROM front WHERE state = 'open' AND {has_many_lanes}
),
{open_queues}, {merged}
SELECT count(*) AS jobs FROM (SELECT 1 FROM merged WHERE free LIMIT min(:jobs, {writes_left} / 4))
