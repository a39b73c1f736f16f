-- A pending job that is already due keeps its place, and one that is running is left to finish.
UPDATE d1q_jobs SET {revived}, retry_from = {checked_retry_from}
WHERE id = (
  SELECT id FROM d1q_jobs AS job
  WHERE id = {named_job} AND iif(state = 'pending', due_at > {now} AND NOT {running}, state <> 'succeeded')
    AND kind <> {pruned_kind}
)
