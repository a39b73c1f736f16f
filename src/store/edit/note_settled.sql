-- Follows settle_step.sql. The version moves, so that whoever saw the job before must look again.
UPDATE d1q_jobs SET version = min(version + 1, 9007199254740991) WHERE id = :id AND changes() = 1
