-- The job has been due for over ?1 ms, and no run holds it.
({runnable_since} < {now} - ?1 AND NOT {running})
