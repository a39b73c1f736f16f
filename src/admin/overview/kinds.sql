WITH RECURSIVE {ready_kinds}
SELECT kind FROM ready_kinds WHERE kind IS NOT NULL
