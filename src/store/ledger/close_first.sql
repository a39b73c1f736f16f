INSERT INTO d1q_runs (id, seq, voided, source, started_at, alive_until) VALUES (?1, 1, 1, ?2, {now}, {now} + ?3)
ON CONFLICT (id) DO NOTHING
