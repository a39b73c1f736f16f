-- Assignments that keep a ticket's error, and the last ten in the history.
error = held.ticket ->> 3,
history = json_insert(
  CASE
    WHEN octet_length(history) > 50000 THEN '[]' -- only an edit by hand makes it so long
    WHEN json_array_length(history) >= 10 THEN json_remove(history, '$[0]')
    ELSE history
  END, '$[#]',
  json_object('attempt', attempts + 1, 'at', {now}, 'error', substr(held.ticket ->> 3, 1, 300))
)
