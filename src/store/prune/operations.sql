DELETE FROM d1q_operations INDEXED BY d1q_operations_age WHERE (created_at, id) IN (
  SELECT created_at, id FROM d1q_operations INDEXED BY d1q_operations_age
  WHERE created_at < {now} - ?2 LIMIT ?1
)
