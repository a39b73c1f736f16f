-- The error of a child whose parent no longer waits for it.
'cancelled because its parent went on without it'
