-- Keeps a ticket's timing. With none, the last attempt was not seen to its end, unless this claim was only for onFailure.
last_attempt = coalesce(ticket.timing, iif({awaits_on_failure}, last_attempt, NULL))
