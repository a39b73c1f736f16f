-- The names of the rows that pause this job's queue, most specific first. A name may come twice.
SELECT rule.name FROM {rules} WHERE rule.paused
