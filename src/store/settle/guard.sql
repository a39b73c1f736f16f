-- A fenced UPDATE that matches nothing does not abort its batch, so this raises, with the places of the lost tickets.
WITH {held}
SELECT json_extract('{}', ?2 || (
  SELECT group_concat(key) FROM (SELECT key FROM json_each(?1) WHERE key NOT IN (SELECT place FROM held) LIMIT 200)
) || ';')
WHERE (SELECT count(*) FROM held) < json_array_length(?1)
