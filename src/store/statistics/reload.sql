-- Makes the planner read the statistics again, without taking any.
ANALYZE sqlite_schema
