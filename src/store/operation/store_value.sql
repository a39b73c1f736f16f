UPDATE d1q_operations SET result = ?2 WHERE id = ?1
