-- The kind of a job that is being deleted a slice at a time. See retire_unfinished.sql.
'd1q: pruned'
