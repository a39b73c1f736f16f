-- A row of d1q_queues whose name ends in * is a pattern. These find the patterns, and the rows that set a rate.
CREATE INDEX d1q_queues_patterns ON d1q_queues (length(name)) WHERE name GLOB '*[*]';
CREATE INDEX d1q_queues_rates ON d1q_queues (name GLOB '*[*]') WHERE rate_limit IS NOT NULL;

-- What a queue has spent of a rate that it takes from a pattern. A rate of its own is counted in its own row.
CREATE TABLE d1q_periods (
  queue TEXT NOT NULL COLLATE NOCASE PRIMARY KEY,
  started_at INTEGER NOT NULL,
  used INTEGER NOT NULL,
  ends_at INTEGER NOT NULL -- only for pruning, since the length of a period can be edited
) STRICT, WITHOUT ROWID;

CREATE INDEX d1q_periods_age ON d1q_periods (ends_at);

UPDATE d1q_schema SET version = 19;
