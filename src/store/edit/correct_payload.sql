-- An edit would stop a job that is running. An end that waits for onFailure still stands, or the job would start again.
WITH {seen}
UPDATE d1q_jobs SET
  payload = :payload, version = min(version + 1, 9007199254740991),
  history = iif(
    {awaits_on_failure},
    json_set(history, '$[#-1].ending.version', min(version + 1, 9007199254740991)), history
  )
FROM seen WHERE d1q_jobs.id = seen.id AND NOT (is_running AND state = 'pending')
RETURNING id
