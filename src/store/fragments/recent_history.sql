-- The history with room for one more line, so that it keeps the last ten.
CASE
  WHEN octet_length(history) > 50000 THEN '[]' -- only an edit by hand makes it so long
  WHEN {awaits_on_failure} THEN json_remove(history, '$[#-1]') -- it stood in for this line
  WHEN json_array_length(history) >= 10 THEN json_remove(history, '$[0]')
  ELSE history
END
