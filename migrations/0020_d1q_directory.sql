-- The directory of lanes, which leads a claim to the queues that have both work and room once there are many.
-- A lane is the ready jobs of one kind in one queue. An entry is only a hint, and a paused lane has none.
CREATE TABLE d1q_lanes (
  closed_by TEXT NOT NULL,   -- max_running or rate_limit, or empty while open. With scan, it marks how far a kind has been scanned
  opens_at INTEGER NOT NULL, -- when a closed lane is looked at again
  kind TEXT NOT NULL COLLATE NOCASE,
  priority INTEGER NOT NULL, -- of the next job in an open lane
  queue TEXT NOT NULL COLLATE NOCASE,
  PRIMARY KEY (closed_by, opens_at, kind, priority DESC, queue)
) STRICT, WITHOUT ROWID;

-- One row, for how far the directory has followed the jobs. Without it, the next claims scan the lanes.
CREATE TABLE d1q_directory (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  last_job_id INTEGER NOT NULL,
  last_admitted_at INTEGER NOT NULL,
  next_jobs TEXT NOT NULL -- the id of a job from each lane that the next claim is to read
) STRICT;

-- The settings of a row as the directory last saw them. A difference puts it in an index, so nothing sweeps for edits.
ALTER TABLE d1q_queues ADD COLUMN seen TEXT;
CREATE INDEX d1q_queues_edited ON d1q_queues (seen IS NULL)
WHERE seen IS NOT json_array(name, paused, max_running, rate_limit, rate_period_ms);

-- Deleting or renaming a row of d1q_queues, by any means, leaves its name here with a NULL beside it.
CREATE TABLE d1q_seen_queues (
  name TEXT NOT NULL COLLATE NOCASE PRIMARY KEY,
  stored_as TEXT COLLATE NOCASE REFERENCES d1q_queues (name) ON DELETE SET NULL ON UPDATE SET NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX d1q_seen_queues_row ON d1q_seen_queues (stored_as);

-- Each full queue has a claim, so a poll cannot afford to read them all. The first lets it find those of runs that are
-- known to be over, and the second is how far ticks have looked for those that no run will take over.
CREATE INDEX d1q_claims_buried ON d1q_claims (lease_until) WHERE claimed_by GLOB '*.deploy' OR claimed_by GLOB '*.death';
ALTER TABLE d1q_totals ADD COLUMN swept_claim INTEGER;

UPDATE d1q_schema SET version = 20;
