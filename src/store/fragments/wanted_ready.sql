-- A running job is still in the ready index, and a search for ready jobs leaves it out.
iif(:state IS 'ready', {part} IS 'ready', 1)
