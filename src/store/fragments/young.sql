-- The cursor must stop before this job. ?2 is D1Q_KEEP_MS.
coalesce(created_at BETWEEN {now} - ?2 AND {now} OR finished_promptly_at >= {now} - ?2, 0)
