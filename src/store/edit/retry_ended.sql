WITH {seen}
UPDATE d1q_jobs SET {revived}
FROM seen WHERE d1q_jobs.id = seen.id AND kind <> {pruned_kind}
RETURNING id
