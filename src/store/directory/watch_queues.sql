-- From now on, deleting one of these rows leaves a trace.
INSERT OR IGNORE INTO d1q_seen_queues (name, stored_as) SELECT name, name FROM ({edited_queues})
