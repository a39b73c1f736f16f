UPDATE d1q_jobs SET retry_from = NULL WHERE id = :job AND retry_from IS NOT NULL AND {may_rewind}
