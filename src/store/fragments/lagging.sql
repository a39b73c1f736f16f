-- The job has been runnable for over ?1 ms. The CASE keeps the lookups for the jobs that need them.
CASE WHEN {runnable_since} < {now} - ?1 THEN {runnable} ELSE 0 END
