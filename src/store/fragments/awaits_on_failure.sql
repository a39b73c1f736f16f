-- The job's end is decided. See await_on_failure.sql. A change through the API moves the version, and calls it off.
history ->> '$[#-1].ending.version' = version
