-- A child that has ended leaves its outcome in the steps that called it, and can then be pruned.
WITH {changed},
ended AS MATERIALIZED (
  SELECT step.job_id, step.seq, child.id FROM changed CROSS JOIN d1q_jobs AS child ON child.id = changed.id
  CROSS JOIN d1q_steps AS step INDEXED BY d1q_steps_child ON step.child_id = child.id
  WHERE child.state <> 'pending'
)
UPDATE d1q_steps SET child_id = NULL, (finished_at, value, error) = (
  SELECT min(coalesce(ended_at, {now}), {now}), iif(problem IS NULL, result, NULL), 'its child ' || problem FROM (
    SELECT child.finished_at AS ended_at, child.result, CASE
      WHEN {is_in_doubt} THEN 'was cancelled when it may have taken effect: first retry job ' || child.id || ', or set it to succeeded'
      WHEN child.state <> 'succeeded' THEN
        CASE child.state WHEN 'failed' THEN 'failed' WHEN 'unknown' THEN 'ended unknown' ELSE 'was cancelled' END
          || coalesce(': ' || substr(child.error, 1, 1000), '')
      WHEN NOT json_valid(child.result) THEN 'has a result that is not JSON'
      -- These two stand in for a result, and must not pass for one. Only they begin with a space after the brace.
      -- Format 2 has no such mark, and there the length of the start tells.
      WHEN child.result ->> 'truncated' AND (child.result GLOB '{ *' OR child.result ->> 'bytes' > 100000
        AND child.result GLOB '{"bytes":*' AND octet_length(child.result ->> 'start') BETWEEN 9997 AND 10000) THEN
        'succeeded, but its result of ' || (child.result ->> 'bytes') || ' bytes was too long to store'
      WHEN child.result ->> 'refused' AND child.result GLOB '{ *' THEN
        'succeeded, but ' || substr(child.result ->> 'error', 1, 1000)
    END AS problem
    FROM d1q_jobs AS child WHERE child.id = ended.id
  )
)
FROM ended WHERE d1q_steps.job_id = ended.job_id AND d1q_steps.seq = ended.seq
