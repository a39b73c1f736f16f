DELETE FROM d1q_steps WHERE job_id = :job AND seq > :first AND {may_rewind}
