-- Assignments that keep a ticket's error, and the last ten in the history.
error = held.ticket ->> 3,
history = json_insert(
  iif(json_array_length(history) >= 10, json_remove(history, '$[0]'), history), '$[#]',
  json_object('attempt', attempts + 1, 'at', {now}, 'error', substr(held.ticket ->> 3, 1, 300))
)
