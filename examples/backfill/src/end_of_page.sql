-- NULL when no row is left after ?1.
SELECT max(id) AS id FROM (SELECT id FROM prices WHERE id > ?1 ORDER BY id LIMIT 1000)
