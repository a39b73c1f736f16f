// Generated from Rust by `npm run types`.
import type { Query } from "../sql.ts";

type Param = string | number | null;

export const DEFAULT_DATABASE = "DB";

export const MOST_DATABASES = 50;

export const PAYLOAD_BYTES = 1000000;

export const META_BYTES = 4000;

export const CHUNK_BYTES = 1000000;

export const UNCOMPARED_BYTES = 900000;

export const EARLIEST_MS = 978307200000;

export const BOTH_KEYS = "a job cannot have both a debounce key and an idempotency key: enqueue it with the debounce key inside `once`, and make the idempotency key the operation's id";

export const MIGRATION_NAMES = ["0001_d1q.sql","0002_d1q_pacing.sql","0003_d1q_urgent_queues.sql","0004_d1q_bad_schedules.sql","0005_d1q_runners.sql","0006_d1q_expiry.sql","0007_d1q_meta.sql","0008_d1q_progress.sql","0009_d1q_rounds.sql","0010_d1q_steps.sql","0011_d1q_paused_schedules.sql","0012_d1q_last_attempt.sql","0013_d1q_usage.sql","0014_d1q_undos.sql","0015_d1q_undoes.sql","0016_d1q_retry_from.sql","0017_d1q_unique_key.sql","0018_d1q_unique_jobs.sql","0019_d1q_patterns.sql","0020_d1q_directory.sql","0021_d1q_admitted.sql"];

export const FAULT_TEXTS: [fault: string, texts: string[]][] = [["Rejected",["SQLITE_CONSTRAINT","SQLITE_ERROR","SQLITE_TOOBIG","SQLITE_AUTH","SQLITE_MISMATCH","D1_TYPE_ERROR","Wrong number of parameter bindings","To execute a transaction","only the last statement can have parameters","SQL code did not contain a statement","No SQL statements detected"]],["Full",["Exceeded maximum DB size","maximum account storage limit"]],["Spent",["free tier daily row","Too many API requests","Too many subrequests"," calls, because "]],["TooLarge",["limited to 32MiB","exceeded the maximum response size"]],["Overloaded",["storage operation exceeded timeout","overloaded","exceeded its memory limit","exceeded its CPU time limit","processing a long-running"]],["Transient",["Network connection lost","reset because its code was updated","storage caused object to be reset","transient issue on remote node","client disconnected","Replica disconnected from primary","internal error"]]];

export const enqueue = ({ payload, meta, jobs }: Record<"payload" | "meta" | "jobs", Param>): Query => ({
  sql: "INSERT OR REPLACE INTO d1q_jobs ( kind, payload, queue, priority, run_at, idempotency_key, debounce_key, max_attempts, timeout_ms, serial_key, group_key, after_group, despite_failures, meta, unique_key, expires_at ) SELECT value ->> 'kind', coalesce(?1, value ->> 'payload'), coalesce(value ->> 'queue', value ->> '$.uncompared.queue'), coalesce(value ->> 'priority', value ->> '$.uncompared.priority'), coalesce( value ->> 'run_at', CAST(round(unixepoch('subsec') * 1000) AS INTEGER) + (value ->> 'delay_ms'), (CAST(round(unixepoch('subsec') * 1000) AS INTEGER) / (value ->> '$.uncompared.max_wait_ms') + 1) * (value ->> '$.uncompared.max_wait_ms') ), value ->> 'idempotency_key', value ->> 'debounce_key', coalesce(value ->> 'max_attempts', value ->> '$.uncompared.max_attempts'), value ->> 'timeout_ms', value ->> 'serial_key', value ->> 'group_key', value ->> 'after_group', value ->> 'despite_failures', coalesce(value ->> '$.uncompared.meta', ?2), value ->> 'unique_key', min(253402300799999, coalesce( value ->> 'expires_at', coalesce(value ->> 'expires_in_ms', value ->> '$.uncompared.expires_in_ms') + coalesce(nullif(coalesce( value ->> 'run_at', CAST(round(unixepoch('subsec') * 1000) AS INTEGER) + (value ->> 'delay_ms'), (CAST(round(unixepoch('subsec') * 1000) AS INTEGER) / (value ->> '$.uncompared.max_wait_ms') + 1) * (value ->> '$.uncompared.max_wait_ms') ), 978307200000), CAST(round(unixepoch('subsec') * 1000) AS INTEGER) + coalesce(value ->> 'delay_ms', 0)) )) FROM json_each(?3) WHERE true ON CONFLICT (idempotency_key) DO NOTHING ON CONFLICT (unique_key) WHERE unique_key IS NOT NULL AND state = 'pending' AND finished_at IS NULL AND coalesce(seen_state, 'pending') = 'pending' DO NOTHING",
  params: [payload, meta, jobs],
});

export const cancelNamed = ({ ending, id, key }: Record<"ending" | "id" | "key", Param>): Query => ({
  sql: "UPDATE d1q_jobs SET state = ?1, finished_at = CAST(round(unixepoch('subsec') * 1000) AS INTEGER), seen_state = iif(( (EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_blocked WHERE blocked_by >= -9007199254740991) OR EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id >= -9007199254740991)) AND (EXISTS (SELECT 1 FROM d1q_jobs AS waiter INDEXED BY d1q_jobs_blocked WHERE waiter.blocked_by = d1q_jobs.id) OR EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id = d1q_jobs.id)) ) OR EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_waiting WHERE job_id = d1q_jobs.id AND state = 'waiting' AND child_id > 0) OR EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_undos WHERE undo_state = 'stored' AND job_id = d1q_jobs.id), state, ?1), history = iif( ?1 = 'cancelled' AND ( state = 'unknown' OR state = 'pending' AND ( history ->> '$[#-1].ending.state' = 'unknown' AND history ->> '$[#-1].ending.version' = version OR max_attempts = 1 AND EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = d1q_jobs.id AND started) ) ), json_insert(CASE WHEN octet_length(history) > 50000 THEN '[]' WHEN history ->> '$[#-1].ending.version' = version THEN json_remove(history, '$[#-1]') WHEN json_array_length(history) >= 10 THEN json_remove(history, '$[0]') ELSE history END, '$[#]', json_object( 'attempt', attempts + (state = 'pending'), 'at', CAST(round(unixepoch('subsec') * 1000) AS INTEGER), 'error', 'cancelled when it may have taken effect', 'in_doubt', json('true') )), history ), seen_links = links, blocked_by = NULL, run_at = iif(state = 'pending' AND history ->> '$[#-1].ending.version' = version, CAST(round(unixepoch('subsec') * 1000) AS INTEGER) + (run_at IS CAST(round(unixepoch('subsec') * 1000) AS INTEGER)), run_at), version = min(version + 1, 9007199254740991) WHERE id = coalesce(?2, (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = ?3)) AND state IN ('pending', 'failed', 'unknown')",
  params: [ending, id, key],
});

export const retryNamed = ({ step, id, key }: Record<"step" | "id" | "key", Param>): Query => ({
  sql: "UPDATE d1q_jobs SET state = 'pending', run_at = CAST(round(unixepoch('subsec') * 1000) AS INTEGER), finished_at = NULL, crashes = 0, blocked_by = NULL, retry_from = NULL, unique_key = iif(unique_key IS NOT NULL AND state = 'pending' AND finished_at IS NULL AND coalesce(seen_state, 'pending') = 'pending', unique_key, NULL), admitted_at = iif(coalesce(serial_key, after_group) IS NULL, CAST(round(unixepoch('subsec') * 1000) AS INTEGER), NULL), expires_at = iif( expires_at IS NULL OR (SELECT (SELECT CASE WHEN octet_length(given) > 100 THEN NULL WHEN spelt IN ('0', '0.0', 'NOW') THEN written_at WHEN spelt NOT GLOB '*[^0-9.]*' AND spelt NOT GLOB '*.*.*' THEN CASE WHEN given + 0 BETWEEN 978307200 AND 99999999999 THEN CAST(round(given * 1000) AS INTEGER) WHEN given + 0 BETWEEN 19700101000000 AND 21991231235959 THEN NULL WHEN given + 0 BETWEEN 978307200000 AND 253402300799999 THEN CAST(given AS INTEGER) END WHEN spelt GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' AND date(substr(spelt, 1, 10), '+0 days') = substr(spelt, 1, 10) THEN CAST(round(1000 * unixepoch( CASE WHEN spelt GLOB '*:*[+-][0-9][0-9]' THEN spelt || ':00' WHEN spelt GLOB '*:*[+-][0-9][0-9][0-9][0-9]' THEN substr(spelt, 1, length(spelt) - 2) || ':' || substr(spelt, -2) ELSE spelt END, 'subsec')) AS INTEGER) END FROM (SELECT replace(replace(upper(trim(given, char(32, 9, 10, 13))), '/', '-'), 'UTC', 'Z') AS spelt)) FROM (SELECT expires_at AS given, created_at AS written_at)) <= CAST(round(unixepoch('subsec') * 1000) AS INTEGER), NULL, expires_at ), seen_state = iif(( (EXISTS (SELECT 1 FROM d1q_jobs INDEXED BY d1q_jobs_blocked WHERE blocked_by >= -9007199254740991) OR EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id >= -9007199254740991)) AND (EXISTS (SELECT 1 FROM d1q_jobs AS waiter INDEXED BY d1q_jobs_blocked WHERE waiter.blocked_by = d1q_jobs.id) OR EXISTS (SELECT 1 FROM d1q_steps INDEXED BY d1q_steps_child WHERE child_id = d1q_jobs.id)) ), state, 'pending'), seen_links = iif(state = 'pending', coalesce(seen_links, links), links), version = min(version + 1, 9007199254740991), retry_from = iif(?1 IS NULL OR EXISTS ( SELECT 1 FROM d1q_jobs AS job CROSS JOIN d1q_steps ON job_id = job.id WHERE job.id = d1q_jobs.id AND round = (job.rounds || ' ' || lower(job.kind)) AND (name = ?1 COLLATE NOCASE OR instr(lower(branch), lower(json_quote(?1))) = 1) ), ?1, '') WHERE id = ( SELECT id FROM d1q_jobs AS job WHERE id = coalesce(?2, (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = ?3)) AND iif(state = 'pending', due_at > CAST(round(unixepoch('subsec') * 1000) AS INTEGER) AND NOT EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = job.id AND lease_until >= CAST(round(unixepoch('subsec') * 1000) AS INTEGER)), state <> 'succeeded') AND kind <> 'd1q: pruned' )",
  params: [step, id, key],
});

export const setQueue = ({ name, changes }: Record<"name" | "changes", Param>): Query => ({
  sql: "INSERT INTO d1q_queues (name, paused, max_running, rate_limit, rate_period_ms) SELECT ?1, coalesce(?2 ->> 'paused', paused), iif(?2 -> 'max_running' IS NULL, max_running, ?2 ->> 'max_running'), iif(?2 -> 'rate_limit' IS NULL, rate_limit, ?2 ->> 'rate_limit'), iif(?2 -> 'rate_period_ms' IS NULL, rate_period_ms, ?2 ->> 'rate_period_ms') FROM (SELECT 1) AS one LEFT JOIN d1q_queues ON name = ?1 WHERE true ON CONFLICT (name) DO UPDATE SET paused = excluded.paused, max_running = excluded.max_running, rate_limit = excluded.rate_limit, rate_period_ms = excluded.rate_period_ms",
  params: [name, changes],
});

export const removeSchedule = ({ name }: Record<"name", Param>): Query => ({
  sql: "DELETE FROM d1q_schedules WHERE name = ?1",
  params: [name],
});

export const sendEvent = ({ job_key, event_type, payload, key }: Record<"job_key" | "event_type" | "payload" | "key", Param>): Query => ({
  sql: "INSERT INTO d1q_events (job_key, type, payload, idempotency_key) VALUES (?1, ?2, ?3, ?4)",
  params: [job_key, event_type, payload, key],
});

export const findAdded = ({ key, unique_key }: Record<"key" | "unique_key", Param>): Query => ({
  sql: "SELECT id, idempotency_key AS key, CAST(round(unixepoch('subsec') * 1000) AS INTEGER) - created_at AS age_ms FROM d1q_jobs WHERE id = coalesce( (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = ?1), (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_unique WHERE unique_key = ?2 AND unique_key IS NOT NULL AND state = 'pending' AND finished_at IS NULL AND coalesce(seen_state, 'pending') = 'pending') )",
  params: [key, unique_key],
});

export const findJob = ({ id, key }: Record<"id" | "key", Param>): Query => ({
  sql: "SELECT state = 'pending' AS is_pending FROM d1q_jobs WHERE id = coalesce(?1, (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = ?2))",
  params: [id, key],
});

export const readJob = ({ id, key, even_if_pending }: Record<"id" | "key" | "even_if_pending", Param>): Query => ({
  sql: "SELECT id, idempotency_key AS key, kind, queue, state, state = 'pending' AND EXISTS (SELECT 1 FROM d1q_claims WHERE job_id = job.id AND lease_until >= CAST(round(unixepoch('subsec') * 1000) AS INTEGER)) AS is_running, attempts, max_attempts, error, created_at, due_at, iif(state = 'pending', NULL, finished_at) AS finished_at, (SELECT (SELECT CASE WHEN octet_length(given) > 100 THEN NULL WHEN spelt IN ('0', '0.0', 'NOW') THEN written_at WHEN spelt NOT GLOB '*[^0-9.]*' AND spelt NOT GLOB '*.*.*' THEN CASE WHEN given + 0 BETWEEN 978307200 AND 99999999999 THEN CAST(round(given * 1000) AS INTEGER) WHEN given + 0 BETWEEN 19700101000000 AND 21991231235959 THEN NULL WHEN given + 0 BETWEEN 978307200000 AND 253402300799999 THEN CAST(given AS INTEGER) END WHEN spelt GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' AND date(substr(spelt, 1, 10), '+0 days') = substr(spelt, 1, 10) THEN CAST(round(1000 * unixepoch( CASE WHEN spelt GLOB '*:*[+-][0-9][0-9]' THEN spelt || ':00' WHEN spelt GLOB '*:*[+-][0-9][0-9][0-9][0-9]' THEN substr(spelt, 1, length(spelt) - 2) || ':' || substr(spelt, -2) ELSE spelt END, 'subsec')) AS INTEGER) END FROM (SELECT replace(replace(upper(trim(given, char(32, 9, 10, 13))), '/', '-'), 'UTC', 'Z') AS spelt)) FROM (SELECT job.expires_at AS given, job.created_at AS written_at)) AS expires_at, payload, iif(NOT json_valid(result), json_quote(result), result) AS result, iif(NOT json_valid(progress), json_quote(progress), progress) AS progress, iif(NOT json_valid(meta), json_quote(meta), meta) AS meta FROM d1q_jobs AS job WHERE id = coalesce(?1, (SELECT id FROM d1q_jobs INDEXED BY d1q_jobs_key WHERE idempotency_key = ?2)) AND (state <> 'pending' OR ?3)",
  params: [id, key, even_if_pending],
});

export const requireVersion = ({ version }: Record<"version", Param>): Query => ({
  sql: "SELECT json_extract('{}', 'the schema is at version ' || version) FROM d1q_schema WHERE id = 1 AND version < ?1",
  params: [version],
});

export const schemaTables = (): Query => ({
  sql: "SELECT count(*) AS version FROM sqlite_schema WHERE type = 'table' AND name IN ('d1q_jobs', 'd1q_schema')",
  params: [],
});

export const schemaVersion = (): Query => ({
  sql: "SELECT version FROM d1q_schema WHERE id = 1",
  params: [],
});
