-- The PRIMARY KEY aborts a second copy. A copy whose epoch, ?4, has passed inserts nothing.
INSERT INTO d1q_operations (id, fingerprint, call, created_at)
SELECT ?1, ?2, ?3, {now} WHERE coalesce((SELECT epoch FROM d1q_rejections WHERE id = ?1), 0) = ?4
