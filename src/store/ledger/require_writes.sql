-- Raises :label if the day's writes are spent.
SELECT json_extract('{}', :label || ';') WHERE {writes_left} = 0
