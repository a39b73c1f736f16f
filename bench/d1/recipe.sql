-- Named like d1q's table, so that the same statements fill and check both.
CREATE TABLE d1q_jobs (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  payload TEXT NOT NULL,
  run_at INTEGER NOT NULL DEFAULT 0,
  state TEXT NOT NULL DEFAULT 'pending',
  attempts INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX due ON d1q_jobs (state, run_at);
CREATE TABLE claims (job_id INTEGER PRIMARY KEY, token INTEGER NOT NULL, lease_until INTEGER NOT NULL);
