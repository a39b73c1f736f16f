-- A due job is neither running, paused nor blocked.
NOT {running} AND NOT {paused} AND {blocker} IS NULL
