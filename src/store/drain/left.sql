WITH {at_hand}
SELECT id, kind, running FROM at_hand
