-- For each kind, the calls and fetches that one attempt has been seen to make: typically, and at most.
ALTER TABLE d1q_totals ADD COLUMN kind_usage TEXT NOT NULL DEFAULT '{}';
-- How long the first claims of recent runs took the database.
ALTER TABLE d1q_totals ADD COLUMN first_claim_ms REAL;
-- For succeeded and for cancelled jobs, how far pruning has read past those that it keeps for a follower.
ALTER TABLE d1q_totals ADD COLUMN sweeps TEXT NOT NULL DEFAULT '{}';

UPDATE d1q_schema SET version = 13;
