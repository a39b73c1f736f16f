-- If all the other :runners hold :slots jobs each, the queues of those jobs. The last slot is then one of :run's.
-- Most runners need only the first count, which is quick.
SELECT CASE WHEN (SELECT count(*) FROM d1q_claims WHERE instr(claimed_by, :run) <> 1) >= (:runners - 1) * :slots AND (
  WITH full_runs AS MATERIALIZED (
    SELECT {claims_run} AS run FROM d1q_claims WHERE lease_until >= {now} AND instr(claimed_by, :run) <> 1 AND NOT {is_buried}
    GROUP BY run HAVING count(*) >= :slots
  )
  SELECT count(runner) FROM full_runs CROSS JOIN d1q_runs INDEXED BY sqlite_autoindex_d1q_runs_1 ON id = run
) >= :runners - 1 THEN (
  SELECT json_group_array(DISTINCT queue) FROM d1q_claims WHERE lease_until >= {now} AND instr(claimed_by, :run) <> 1
) END AS queues
