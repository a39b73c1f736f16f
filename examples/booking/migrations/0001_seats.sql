CREATE TABLE seats (
  id INTEGER PRIMARY KEY,
  owner TEXT,
  -- Grows with each change of owner, so that a request made from a stale view changes no row.
  version INTEGER NOT NULL DEFAULT 0,
  confirmed INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO seats (id) VALUES (1), (2), (3), (4), (5), (6), (7), (8);
