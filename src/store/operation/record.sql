-- The PRIMARY KEY aborts a second copy. A copy from before the latest rejection, ?4, inserts nothing.
INSERT INTO d1q_operations (id, fingerprint, call, created_at)
SELECT ?1, ?2, ?3, {now} WHERE coalesce((SELECT rejections FROM d1q_rejections WHERE id = ?1), 0) = ?4
