UPDATE prices SET amount = amount * 100 WHERE id > ?1 AND id <= ?2
