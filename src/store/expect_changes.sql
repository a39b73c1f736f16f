-- Raises with ?1 and the count if the statement before it did not change ?2 rows.
SELECT json_extract('{}', ?1 || changes() || ';') WHERE changes() <> ?2
