WITH {seen}
UPDATE d1q_jobs SET {revived}, retry_from = {checked_retry_from}
FROM seen WHERE d1q_jobs.id = seen.id AND kind <> {pruned_kind} AND NOT (is_running AND state = 'pending')
RETURNING id
