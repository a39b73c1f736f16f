-- The name of the step to which the next attempt goes back.
ALTER TABLE d1q_jobs ADD COLUMN retry_from TEXT
  CONSTRAINT "a retry must be from a step that the job has begun" CHECK (octet_length(retry_from) BETWEEN 1 AND 1000);

UPDATE d1q_schema SET version = 16;
