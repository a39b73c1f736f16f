SELECT 1 AS is_open FROM d1q_jobs AS job WHERE id = :id AND EXISTS (SELECT 1 FROM {open_wait})
