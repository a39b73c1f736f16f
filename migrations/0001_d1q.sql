-- Anyone can INSERT here, so the invariants live in the schema, and a CHECK's name is its error message.
-- NULL in a column that has a default means that default.
CREATE TABLE d1q_jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,

  -- Columns to write. The payload is last, so that reading the others never walks its overflow pages.
  kind TEXT NOT NULL COLLATE NOCASE,
  queue TEXT NOT NULL ON CONFLICT REPLACE DEFAULT 'default' COLLATE NOCASE,
  priority INTEGER NOT NULL ON CONFLICT REPLACE DEFAULT 0,
  run_at ANY,
  idempotency_key TEXT NOT NULL ON CONFLICT REPLACE DEFAULT (lower(hex(randomblob(16)))),
  debounce_key TEXT,
  max_attempts INTEGER NOT NULL ON CONFLICT REPLACE DEFAULT 20,
  timeout_ms INTEGER,
  serial_key TEXT,
  group_key TEXT,
  after_group TEXT,
  despite_failures INTEGER NOT NULL ON CONFLICT REPLACE DEFAULT 0,

  -- Columns to read. Times are Unix milliseconds.
  state TEXT NOT NULL DEFAULT 'pending',
  attempts INTEGER NOT NULL DEFAULT 0,
  version INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL DEFAULT (CAST(round(unixepoch('subsec') * 1000) AS INTEGER)),
  finished_at INTEGER,
  slot INTEGER,
  due_at INTEGER AS (
    CASE
      WHEN run_at IS NULL OR run_at_text IN ('0', '0.0', 'NOW') THEN created_at
      WHEN run_at_text NOT GLOB '*[^0-9.]*' AND run_at_text NOT GLOB '*.*.*' THEN
        CASE
          WHEN run_at + 0 BETWEEN 978307200 AND 99999999999 THEN CAST(round(run_at * 1000) AS INTEGER)
          -- A date written as 20270115080000, which as milliseconds would wait for centuries.
          WHEN run_at + 0 BETWEEN 19700101000000 AND 21991231235959 THEN NULL
          WHEN run_at + 0 BETWEEN 978307200000 AND 253402300799999 THEN CAST(run_at AS INTEGER)
        END
      -- SQLite would read the 31st of February as a day in March.
      WHEN run_at_text GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'
        AND date(substr(run_at_text, 1, 10), '+0 days') = substr(run_at_text, 1, 10) THEN
        CAST(round(1000 * unixepoch(
          CASE
            WHEN run_at_text GLOB '*:*[+-][0-9][0-9]' THEN run_at_text || ':00'
            WHEN run_at_text GLOB '*:*[+-][0-9][0-9][0-9][0-9]'
              THEN substr(run_at_text, 1, length(run_at_text) - 2) || ':' || substr(run_at_text, -2)
            ELSE run_at_text
          END, 'subsec')) AS INTEGER)
    END
  ) STORED,

  -- The queue's own bookkeeping.
  run_at_text TEXT AS (
    replace(replace(upper(trim(run_at, char(32, 9, 10, 13))), '/', '-'), 'UTC', 'Z')
  ) VIRTUAL,
  claim_token INTEGER NOT NULL DEFAULT 0, -- of the last claim that ended
  steps INTEGER NOT NULL DEFAULT 0,       -- checkpoints committed
  watched INTEGER NOT NULL DEFAULT 0,     -- a run died holding it, so it is marked before it starts
  crashes INTEGER NOT NULL DEFAULT 0,     -- runs that died after such a mark
  admitted_at INTEGER,                    -- when it was last found due and unblocked
  -- Deleting the blocker, by any means, sends this job back to be looked at.
  blocked_by INTEGER REFERENCES d1q_jobs (id) ON DELETE SET NULL,
  links TEXT AS (
    iif(coalesce(serial_key, group_key, after_group) IS NULL, NULL,
      json_array(serial_key, group_key, after_group, despite_failures))
  ) VIRTUAL,
  -- The state and links as the queue last saw them. A difference puts the job in an index, so nothing sweeps for edits.
  seen_state TEXT,
  seen_links TEXT,
  stage TEXT AS (
    CASE
      WHEN (state = 'pending') <> (finished_at IS NULL) THEN 'changed'
      WHEN seen_state IS NOT NULL AND (seen_state <> state OR seen_links IS NOT links) THEN 'changed'
      WHEN state <> 'pending' THEN NULL
      WHEN blocked_by IS NOT NULL THEN 'blocked'
      WHEN due_at > coalesce(admitted_at, created_at) THEN 'waiting'
      WHEN admitted_at IS NULL AND coalesce(serial_key, after_group) IS NOT NULL THEN 'waiting'
      ELSE 'ready'
    END
  ) STORED,
  finished_promptly_at INTEGER, -- a copy of finished_at, if pruning's cursor will find this job in time
  kept_at INTEGER,              -- pruning counts from here instead, while a job follows this one's group
  listed_as TEXT AS (iif(state = 'pending' OR state = 'succeeded' AND finished_promptly_at = finished_at, NULL, state)) VIRTUAL,
  listed_at INTEGER AS (iif(kept_at > finished_at, kept_at, finished_at)) VIRTUAL,

  error TEXT,
  history TEXT NOT NULL DEFAULT '[]',
  checkpoint TEXT,
  result TEXT,
  payload TEXT NOT NULL ON CONFLICT REPLACE DEFAULT '{}',

  CONSTRAINT "kind must be 1 to 200 bytes, with no space around it"
    CHECK (octet_length(kind) BETWEEN 1 AND 200 AND kind = trim(kind, char(32, 9, 10, 13, 160))),
  CONSTRAINT "queue must be 1 to 200 bytes, with no space around it"
    CHECK (octet_length(queue) BETWEEN 1 AND 200 AND queue = trim(queue, char(32, 9, 10, 13, 160))),
  CONSTRAINT "payload must be at most 1,000,000 bytes" CHECK (octet_length(payload) <= 1000000),
  -- An export turns escaped line breaks into raw ones, and its dump must still import. An x is valid only in a string.
  CONSTRAINT "payload must be a JSON object" CHECK (
    unicode(ltrim(payload, char(32, 9, 10, 13))) IS 123 AND (json_valid(payload) OR json_valid(
      replace(replace(replace(replace(payload, char(13), char(10)), char(92, 92), 'x'), char(92, 10), 'x'), char(10), ' ')))),
  CONSTRAINT "run_at must be Unix seconds or milliseconds from 2001 on, or an ISO 8601 date"
    CHECK (due_at IS NOT NULL AND coalesce(octet_length(run_at), 0) <= 100),
  CONSTRAINT "priority must fit in 32 bits" CHECK (priority BETWEEN -2147483648 AND 2147483647),
  CONSTRAINT "max_attempts must be from 1 to 2,147,483,647" CHECK (max_attempts BETWEEN 1 AND 2147483647),
  CONSTRAINT "attempts must be from 0 to 2,147,483,647" CHECK (attempts BETWEEN 0 AND 2147483647),
  CONSTRAINT "timeout_ms must be at least 1" CHECK (timeout_ms >= 1),
  CONSTRAINT "despite_failures must be 0 or 1" CHECK (despite_failures IN (0, 1)),
  CONSTRAINT "state must be pending, succeeded, failed, cancelled or unknown"
    CHECK (state = 'pending' OR state = 'succeeded' OR state = 'failed' OR state = 'cancelled' OR state = 'unknown'),
  CONSTRAINT "after_group must not be the job's own group_key" CHECK (after_group <> group_key),
  CONSTRAINT "history must be a JSON array" CHECK (json_valid(history) AND unicode(history) IS 91),
  -- Whatever is written by hand, the row keeps room for its settle.
  CONSTRAINT "history must be at most 100,000 bytes" CHECK (octet_length(history) <= 100000),
  CONSTRAINT "result must be at most 100,000 bytes" CHECK (octet_length(result) <= 100000),
  CONSTRAINT "error must be at most 100,000 bytes" CHECK (octet_length(error) <= 100000),
  CONSTRAINT "checkpoint must be at most 100,000 bytes" CHECK (octet_length(checkpoint) <= 100000),
  -- D1 rounds a larger integer on its way out, and no ticket would match it.
  CONSTRAINT "id must be below 2^53" CHECK (id BETWEEN -9007199254740991 AND 9007199254740991),
  CONSTRAINT "claim_token must be below 2^53" CHECK (claim_token BETWEEN 0 AND 9007199254740991),
  -- D1 binds the number 42 as 42.0, which would be another key than '42'.
  CONSTRAINT "queue must be bound as text, not as a number" CHECK (queue <> round(queue) || ''),
  CONSTRAINT "idempotency_key must be 1 to 1,000 bytes, bound as text and not as a number"
    CHECK (octet_length(idempotency_key) BETWEEN 1 AND 1000 AND idempotency_key <> round(idempotency_key) || ''),
  CONSTRAINT "debounce_key must be 1 to 1,000 bytes, bound as text and not as a number"
    CHECK (octet_length(debounce_key) BETWEEN 1 AND 1000 AND debounce_key <> round(debounce_key) || ''),
  CONSTRAINT "serial_key must be 1 to 1,000 bytes, bound as text and not as a number"
    CHECK (octet_length(serial_key) BETWEEN 1 AND 1000 AND serial_key <> round(serial_key) || ''),
  CONSTRAINT "group_key must be 1 to 1,000 bytes, bound as text and not as a number"
    CHECK (octet_length(group_key) BETWEEN 1 AND 1000 AND group_key <> round(group_key) || ''),
  CONSTRAINT "after_group must be 1 to 1,000 bytes, bound as text and not as a number"
    CHECK (octet_length(after_group) BETWEEN 1 AND 1000 AND after_group <> round(after_group) || '')
) STRICT;

-- Each entry added to an index is a billed write. A plain job enters only the first two.
CREATE UNIQUE INDEX d1q_jobs_key ON d1q_jobs (idempotency_key);
CREATE INDEX d1q_jobs_ready ON d1q_jobs (kind, queue, priority DESC, due_at) WHERE stage = 'ready';
CREATE INDEX d1q_jobs_urgent ON d1q_jobs (kind, priority) WHERE stage = 'ready' AND priority > 0;
CREATE INDEX d1q_jobs_ended ON d1q_jobs (listed_as, listed_at) WHERE listed_as IS NOT NULL;
CREATE INDEX d1q_jobs_waiting ON d1q_jobs (due_at) WHERE stage = 'waiting';
CREATE INDEX d1q_jobs_changed ON d1q_jobs (stage) WHERE stage = 'changed';
CREATE INDEX d1q_jobs_blocked ON d1q_jobs (blocked_by) WHERE blocked_by IS NOT NULL;
CREATE INDEX d1q_jobs_line ON d1q_jobs (serial_key) WHERE serial_key IS NOT NULL AND state = 'pending';
CREATE INDEX d1q_jobs_group ON d1q_jobs (group_key, state) WHERE group_key IS NOT NULL;
CREATE INDEX d1q_jobs_followers ON d1q_jobs (after_group) WHERE after_group IS NOT NULL AND state = 'pending';
CREATE UNIQUE INDEX d1q_jobs_debounce ON d1q_jobs (debounce_key) WHERE debounce_key IS NOT NULL;

-- One row for each job that a run holds, or held when it died. It outlives a deleted job, whose handler may still run.
CREATE TABLE d1q_claims (
  job_id INTEGER PRIMARY KEY,
  claimed_by TEXT NOT NULL, -- the operation that claimed: a run's id, a dot and a batch's number
  claim_token INTEGER NOT NULL,
  lease_until INTEGER NOT NULL,
  claimed_at INTEGER NOT NULL DEFAULT 0,
  place INTEGER NOT NULL DEFAULT 0,     -- in the order of its claim
  limited INTEGER NOT NULL DEFAULT 0,   -- its queue has a limit
  started INTEGER NOT NULL DEFAULT 0,   -- marked, before its handler began
  reclaimed INTEGER NOT NULL DEFAULT 0, -- taken from a run whose lease had lapsed
  died INTEGER NOT NULL DEFAULT 0,      -- and that run had marked it
  queue TEXT COLLATE NOCASE,
  serial_key TEXT,
  -- What was handed out. The fence compares these, since an edit by hand does not move the job's version.
  kind TEXT,
  run_at ANY,
  payload TEXT
) STRICT;

CREATE INDEX d1q_claims_line ON d1q_claims (serial_key) WHERE serial_key IS NOT NULL;

CREATE TABLE d1q_queues (
  name TEXT NOT NULL COLLATE NOCASE PRIMARY KEY,
  paused INTEGER NOT NULL ON CONFLICT REPLACE DEFAULT 0,
  max_running INTEGER,
  rate_limit INTEGER,
  rate_period_ms INTEGER,
  period_started_at INTEGER NOT NULL DEFAULT 0,
  period_used INTEGER NOT NULL DEFAULT 0,

  CONSTRAINT "name must be 1 to 200 bytes, with no space around it"
    CHECK (octet_length(name) BETWEEN 1 AND 200 AND name = trim(name, char(32, 9, 10, 13, 160))),
  CONSTRAINT "name must be bound as text, not as a number" CHECK (name <> round(name) || ''),
  CONSTRAINT "paused must be 0 or 1" CHECK (paused IN (0, 1)),
  CONSTRAINT "max_running must be at least 1, or NULL for no limit" CHECK (max_running >= 1),
  CONSTRAINT "rate_limit must be at least 1, or NULL for no limit" CHECK (rate_limit >= 1),
  CONSTRAINT "rate_period_ms must be from 1 to 100 years" CHECK (rate_period_ms BETWEEN 1 AND 3155760000000),
  CONSTRAINT "rate_limit needs rate_period_ms" CHECK (rate_limit IS NULL OR rate_period_ms IS NOT NULL)
) STRICT, WITHOUT ROWID;

CREATE INDEX d1q_queues_spent ON d1q_queues (period_started_at + rate_period_ms) WHERE period_used >= rate_limit;

-- The ledger. Each batch of a run advances seq, so a late or repeated copy aborts. Ids sort by their start.
CREATE TABLE d1q_runs (
  id TEXT NOT NULL PRIMARY KEY,
  seq INTEGER NOT NULL,
  voided INTEGER NOT NULL DEFAULT 0, -- the last batch that was closed before it could land
  source TEXT NOT NULL,              -- cron, wake or further
  started_at INTEGER NOT NULL,
  alive_until INTEGER NOT NULL,      -- a run that has not ended by then has died
  ended_at INTEGER,
  report TEXT NOT NULL DEFAULT '{}'  -- its counts so far, as in its log line
) STRICT, WITHOUT ROWID;

-- One row, for what outlives a run.
CREATE TABLE d1q_totals (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  day INTEGER NOT NULL,          -- days since 1970, UTC
  rows_written INTEGER NOT NULL, -- on that day
  last_queue TEXT,               -- the queue whose turn came last
  last_tick_at INTEGER,
  pruned_to INTEGER NOT NULL DEFAULT 0, -- the id up to which pruning's cursor has looked
  succeeded INTEGER NOT NULL,
  retried INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  unknown INTEGER NOT NULL,
  lost_leases INTEGER NOT NULL,
  reclaimed INTEGER NOT NULL,
  uncertain_writes INTEGER NOT NULL
) STRICT;

-- The application's own writes that `once` has applied.
CREATE TABLE d1q_operations (
  id TEXT NOT NULL PRIMARY KEY,
  fingerprint TEXT NOT NULL, -- of its statements
  call TEXT,                 -- the call to `once` that applied it
  created_at INTEGER NOT NULL,
  result TEXT
) STRICT, WITHOUT ROWID;

CREATE INDEX d1q_operations_age ON d1q_operations (created_at);

-- How often `once` has answered Rejected for an id. A batch names the count it saw, so an older copy cannot land.
CREATE TABLE d1q_rejections (
  id TEXT NOT NULL PRIMARY KEY,
  rejections INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX d1q_rejections_age ON d1q_rejections (created_at);

-- Columns are ANY, so that a bad row is kept and told why in `error`. A declared one must not abort its tick.
CREATE TABLE d1q_schedules (
  name TEXT NOT NULL PRIMARY KEY,
  cron ANY,
  timezone ANY NOT NULL ON CONFLICT REPLACE DEFAULT 'UTC',
  kind ANY,
  queue ANY NOT NULL ON CONFLICT REPLACE DEFAULT 'default',
  skip_if_pending ANY NOT NULL ON CONFLICT REPLACE DEFAULT 0,
  next_at ANY,

  -- Columns to read. Times are Unix milliseconds.
  error TEXT,
  last_slot INTEGER,
  created_at INTEGER NOT NULL DEFAULT (CAST(round(unixepoch('subsec') * 1000) AS INTEGER)),
  declared_by TEXT, -- for a row made by code: a digest of the names declared with it

  -- The queue's own bookkeeping.
  declared_defect TEXT,
  due_at INTEGER AS (
    CASE
      WHEN next_at NOT GLOB '*[^0-9.]*' AND next_at GLOB '[0-9]*' AND next_at NOT GLOB '*.*.*' THEN
        CASE
          WHEN next_at + 0 BETWEEN 19700101 AND 21991231 THEN NULL -- a date written as 20270115
          WHEN next_at + 0 < 100000000000 THEN CAST(round(next_at * 1000) AS INTEGER)
          WHEN next_at + 0 BETWEEN 978307200000 AND 9999999999999 THEN CAST(next_at AS INTEGER)
        END
      WHEN next_at GLOB '[0-9][0-9][0-9][0-9]-*' AND date(substr(next_at, 1, 10), '+0 days') = substr(next_at, 1, 10)
        THEN CAST(round(unixepoch(next_at, 'subsec') * 1000) AS INTEGER)
    END
  ) STORED,
  -- It covers all that d1q_jobs would refuse, since one refused job would abort the batch for every schedule.
  defect TEXT AS (
    CASE
      WHEN declared_defect IS NOT NULL THEN substr(declared_defect, 1, 1000)
      WHEN octet_length(name) NOT BETWEEN 1 AND 200 THEN 'name must be 1 to 200 bytes'
      WHEN typeof(cron) <> 'text' OR octet_length(cron) > 500 THEN 'cron must be text of at most 500 bytes'
      WHEN typeof(timezone) <> 'text' OR octet_length(timezone) > 100 THEN 'timezone must be text of at most 100 bytes'
      WHEN typeof(kind) <> 'text' OR octet_length(kind) NOT BETWEEN 1 AND 200
        OR kind <> trim(kind, char(32, 9, 10, 13, 160))
        THEN 'kind must be text of 1 to 200 bytes, with no space around it'
      WHEN typeof(queue) <> 'text' OR queue = round(queue) || '' THEN 'queue must be bound as text, not as a number'
      WHEN octet_length(queue) NOT BETWEEN 1 AND 200 OR queue <> trim(queue, char(32, 9, 10, 13, 160))
        THEN 'queue must be 1 to 200 bytes, with no space around it'
      WHEN skip_if_pending NOT IN (0, 1, '0', '1') THEN 'skip_if_pending must be 0 or 1'
      WHEN next_at IS NOT NULL AND due_at IS NULL
        THEN 'next_at must be Unix seconds or milliseconds, or an ISO 8601 date'
      WHEN octet_length(payload) > 1000000 THEN 'payload must be at most 1,000,000 bytes'
      WHEN typeof(payload) <> 'text' OR unicode(ltrim(payload, char(32, 9, 10, 13))) IS NOT 123
        OR NOT (json_valid(payload) OR json_valid(
          replace(replace(replace(replace(payload, char(13), char(10)), char(92, 92), 'x'), char(92, 10), 'x'), char(10), ' ')))
        THEN 'payload must be a JSON object'
    END
  ) STORED,
  -- In hex, so that any bytes come back from a run as they went.
  timing TEXT AS (
    hex(substr(CAST(cron AS BLOB), 1, 500)) || ' ' || hex(substr(CAST(timezone AS BLOB), 1, 100))
  ) VIRTUAL,
  -- What a run's write compares with its read. The job's own columns are taken as they are at the write.
  fence TEXT AS (timing || ' ' || hex(defect) || ' ' || quote(due_at) || ' ' || created_at) VIRTUAL,
  planned_at INTEGER, -- the next_at that a run last wrote
  planned_for TEXT,   -- and the timing that it was for
  seen TEXT,          -- timing, defect and error, as a run left them
  -- 0 for a new or edited row, so nothing sweeps for edits. NULL for a bad one.
  wakes_at INTEGER AS (
    CASE
      WHEN seen IS NOT timing || quote(defect) || quote(error) THEN 0
      WHEN error IS NOT NULL THEN NULL
      WHEN next_at = planned_at THEN planned_at
      ELSE 0
    END
  ) STORED,

  payload ANY NOT NULL ON CONFLICT REPLACE DEFAULT '{}',

  -- The row keeps room for its error.
  CONSTRAINT "payload and the other columns must be at most 1,900,000 bytes in all" CHECK (
    octet_length(name) + coalesce(octet_length(cron), 0) + octet_length(timezone) + coalesce(octet_length(kind), 0)
      + octet_length(queue) + octet_length(skip_if_pending) + coalesce(octet_length(next_at), 0)
      + octet_length(payload) <= 1900000)
) STRICT;

CREATE INDEX d1q_schedules_waking ON d1q_schedules (wakes_at) WHERE wakes_at IS NOT NULL;
CREATE INDEX d1q_schedules_declared ON d1q_schedules (declared_by) WHERE declared_by IS NOT NULL;
