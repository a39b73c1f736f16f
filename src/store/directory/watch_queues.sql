-- From now on, deleting one of these rows leaves a trace. They are the edited ones, and those that have gone and come back.
INSERT INTO d1q_seen_queues (name, stored_as)
SELECT name, name FROM ({edited_queues})
UNION ALL
SELECT name, name FROM d1q_seen_queues INDEXED BY d1q_seen_queues_row CROSS JOIN d1q_queues USING (name) WHERE stored_as IS NULL
ON CONFLICT (name) DO UPDATE SET stored_as = name WHERE stored_as IS NULL
