-- No id is NULL, so a seek finds nothing. A scan meets the first condition at its first row, and raises ?1.
SELECT 1 FROM d1q_jobs WHERE json_extract('{}', ?1 || id || ';') AND id IN (SELECT NULL)
UNION ALL
SELECT 1 FROM d1q_claims WHERE json_extract('{}', ?1 || job_id || ';') AND job_id IN (SELECT NULL)
