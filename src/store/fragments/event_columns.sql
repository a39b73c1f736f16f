-- What the API shows of the event called event.
event.id, event.type, substr(event.payload, 1, 2000) AS payload, event.created_at, event.taken_at, event.passed_over
