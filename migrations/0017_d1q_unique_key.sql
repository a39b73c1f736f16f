-- While a pending job has this key, another is not enqueued.
ALTER TABLE d1q_jobs ADD COLUMN unique_key TEXT
  CONSTRAINT "unique_key must be 1 to 1,000 bytes, bound as text and not as a number"
    CHECK (octet_length(unique_key) BETWEEN 1 AND 1000 AND unique_key <> round(unique_key) || '')
  -- A debounced INSERT replaces the jobs that it conflicts with, and would replace the holder of the key.
  CONSTRAINT "a job cannot have both a unique_key and a debounce_key" CHECK (unique_key IS NULL OR debounce_key IS NULL);

UPDATE d1q_schema SET version = 17;
