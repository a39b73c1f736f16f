-- A running job is still in the ready index, and a search for the state ?4 = 'ready' leaves it out.
iif(?4 IS 'ready', NOT {running}, 1)
