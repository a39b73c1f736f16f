-- Follows settle_step.sql. The version moves, so that a repeat of the request cannot settle the job's next step.
UPDATE d1q_jobs SET version = min(version + 1, 9007199254740991) WHERE id = :id AND changes() = 1
