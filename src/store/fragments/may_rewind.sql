-- hold_rewind.sql has not held job :job back.
EXISTS (SELECT 1 FROM d1q_jobs WHERE id = :job AND blocked_by IS NULL AND due_at <= {now})
