SELECT state = 'pending' AS is_pending FROM d1q_jobs WHERE id = {named_job}
