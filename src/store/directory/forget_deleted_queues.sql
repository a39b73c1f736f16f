DELETE FROM d1q_seen_queues INDEXED BY d1q_seen_queues_row WHERE stored_as IS NULL
