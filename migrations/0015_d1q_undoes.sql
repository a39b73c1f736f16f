-- For an undo: the job and the step that it undoes, with the key and the value of that step, as JSON.
ALTER TABLE d1q_jobs ADD COLUMN undoes TEXT
  CONSTRAINT "undoes must be at most 1,100,000 bytes" CHECK (octet_length(undoes) <= 1100000);

-- The last job whose step called this one. It is only shown, and that job may be gone.
ALTER TABLE d1q_jobs ADD COLUMN called_by INTEGER;

UPDATE d1q_schema SET version = 15;
