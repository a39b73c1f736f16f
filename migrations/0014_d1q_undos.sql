-- The branches of races and maps that the step is in, outermost first.
ALTER TABLE d1q_steps ADD COLUMN branch TEXT;
-- How often a retry had gone back to an earlier step when this one began. It is a part of the key of the step.
ALTER TABLE d1q_steps ADD COLUMN rewinds INTEGER NOT NULL DEFAULT 0;

-- The job that undoes the step, until it is enqueued. By then nobody could be told that d1q_jobs refuses it.
ALTER TABLE d1q_steps ADD COLUMN undo TEXT
  CONSTRAINT "the kind and the queue of an undo must be 1 to 200 bytes, with no space around them" CHECK (
    undo IS NULL OR octet_length(undo ->> 'kind') BETWEEN 1 AND 200 AND octet_length(undo ->> 'queue') BETWEEN 1 AND 200
      AND undo ->> 'kind' = trim(undo ->> 'kind', char(32, 9, 10, 13, 160))
      AND undo ->> 'queue' = trim(undo ->> 'queue', char(32, 9, 10, 13, 160))
      AND undo ->> 'queue' <> round(undo ->> 'queue') || '')
  CONSTRAINT "an undo must have from 1 to 2,147,483,647 attempts, and a timeout of at least 1 ms" CHECK (
    undo IS NULL OR undo ->> 'max_attempts' BETWEEN 1 AND 2147483647 AND undo ->> 'timeout_ms' >= 1)
  CONSTRAINT "the payload of an undo must be a JSON object of at most 100,000 bytes" CHECK (
    undo IS NULL OR octet_length(undo ->> 'payload') <= 100000 AND unicode(ltrim(undo ->> 'payload', char(32, 9, 10, 13))) IS 123);

-- stored, due, enqueued or lost. In the last two, child_key is the key of the job that the undo has become.
ALTER TABLE d1q_steps ADD COLUMN undo_state TEXT;
-- The ids of the jobs above this one in its chain of calls when the undo was stored, as a JSON array.
ALTER TABLE d1q_steps ADD COLUMN undo_callers TEXT;
CREATE INDEX d1q_steps_undos ON d1q_steps (undo_state, job_id) WHERE undo_state IS NOT NULL;

-- For each wait that could not use the event, its name and the reason, as a JSON object.
ALTER TABLE d1q_events ADD COLUMN passed_over TEXT;
-- The only wait that may take the event, if it was sent to one.
ALTER TABLE d1q_events ADD COLUMN for_wait TEXT;

UPDATE d1q_schema SET version = 14;
