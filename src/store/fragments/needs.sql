-- For a line of history: the calls and fetches that a ticket says its job needs, if it says so.
iif(ticket.data ->> 2 IS NULL, '{}', json_object('needs', json_set(ticket.data -> 2, '$.version', version)))
