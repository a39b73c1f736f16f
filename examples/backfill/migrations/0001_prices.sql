-- 100,000 prices in whole dollars, which the backfill turns into cents.
CREATE TABLE prices (id INTEGER PRIMARY KEY, amount INTEGER NOT NULL) STRICT;

WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
INSERT INTO prices (amount) SELECT 5 FROM numbers;
