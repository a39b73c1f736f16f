-- The rows of a database that release 0.2.0 wrote, on the tests' SQLite and clock. Each job's key says where it was left.
-- The suspects' neighbours and most runs were then deleted. This is a record of that release, so never edit it.
CREATE TABLE effects (job INTEGER, what TEXT);

INSERT INTO d1q_jobs (id, kind, queue, priority, run_at, idempotency_key, debounce_key, max_attempts, timeout_ms, serial_key, group_key, after_group, despite_failures, state, attempts, version, created_at, finished_at, slot, claim_token, steps, watched, crashes, admitted_at, blocked_by, seen_state, seen_links, finished_promptly_at, kept_at, error, history, checkpoint, result, payload, expires_at, meta, progress, rounds, last_attempt) VALUES
  (1, 'order', 'default', 0, 1800003600011, 'asleep', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 2, 1800000000000, NULL, NULL, 1, 0, 0, 0, 1800000000015, NULL, 'pending', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '{"then":"sleep"}', NULL, NULL, NULL, 0, NULL),
  (2, 'order', 'default', 0, 253402300799999, 'awaits an event', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 2, 1800000000000, NULL, NULL, 1, 0, 0, 0, 1800000000015, NULL, 'pending', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '{"then":"wait"}', NULL, NULL, NULL, 0, NULL),
  (3, 'order', 'default', 0, 253402300799999, 'awaits a child', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 2, 1800000000000, NULL, NULL, 1, 0, 0, 0, 1800000000015, NULL, 'pending', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '{"then":"call"}', NULL, NULL, NULL, 0, NULL),
  (4, 'quote', 'default', 0, 1800003600011, 'a2dbc8c9ea4f3755a5ef75e9afbdc44f', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 1, 1800000000011, NULL, NULL, 0, 0, 0, 0, NULL, NULL, 'pending', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '{}', NULL, NULL, NULL, 0, NULL),
  (5, 'large order', 'a', 0, 1800000000028, 'handed back', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 2, 1800000000020, NULL, NULL, 1, 0, 0, 0, 1800000000028, NULL, 'pending', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '{"then":""}', NULL, NULL, NULL, 0, NULL),
  (6, 'order', 'b', 0, NULL, 'interrupted', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 1, 1800000000030, NULL, NULL, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"attempt":1,"at":1800000026031,"error":"stopped because its invocation was ending; a tick will start it again","interrupted":true}]', NULL, NULL, '{"then":"linger"}', NULL, NULL, NULL, 0, NULL),
  (7, 'order', 'c', 0, NULL, 'awaits onFailure', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 2, 1800000026033, NULL, NULL, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'out of stock', '[{"attempt":1,"at":1800000026041,"error":"out of stock","ending":{"state":"failed","spends_attempt":true,"version":2}}]', NULL, NULL, '{"then":"fail"}', NULL, NULL, NULL, 0, '[1800000026038,3]'),
  (11, 'note', 'd', 0, NULL, 'suspected 0', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 1, 1800000026057, NULL, NULL, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"attempt":1,"at":1800000026234,"error":"not committed, because the run spent its calls on a search for bad effects; it will next run alone","suspected":1}]', NULL, NULL, '{}', NULL, NULL, NULL, 0, NULL),
  (55, 'refuse', 'e', 0, NULL, 'suspected, awaits onFailure 0', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 2, 1800000026269, NULL, NULL, 2, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'refused', '[{"attempt":1,"at":1800000026287,"error":"refused","ending":{"state":"failed","spends_attempt":true,"version":2},"suspected":2}]', NULL, NULL, '{}', NULL, NULL, NULL, 0, '[1800000026287,0]'),
  (95, 'order', 'default', 0, NULL, 'died in a step', NULL, 20, NULL, NULL, NULL, NULL, 0, 'pending', 0, 1, 1800000086453, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, '{"then":"charge"}', NULL, NULL, NULL, 0, NULL);

INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until, claimed_at, place, limited, started, reclaimed, died, queue, serial_key, kind, run_at, payload) VALUES
  (95, '01a3185da1b5c7741eaf2ae82ea8.1', 1, 1800000206454, 1800000086454, 1, 0, 0, 0, 0, 'default', NULL, 'order', NULL, '{"then":"charge"}');

INSERT INTO d1q_steps (job_id, seq, name, nth, sort, state, attempts, started_at, finished_at, wakes_at, event_type, child_key, child_id, is_noticed, round, bytes, error, value) VALUES
  (1, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000000005, 1800000000005, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, '"0ff49280cfd000d477ae7315a0633bf5"'),
  (1, 2, 'pause', 0, 'sleep', 'waiting', 0, 1800000000011, NULL, 1800003600011, NULL, NULL, NULL, 0, '0 order', 34, NULL, NULL),
  (2, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000000005, 1800000000005, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, '"f75d3cc780a4f4016acef83f1334caf0"'),
  (2, 2, 'approval', 0, 'event', 'waiting', 0, 1800000000011, NULL, NULL, 'approval', NULL, NULL, 0, '0 order', 34, NULL, NULL),
  (3, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000000005, 1800000000005, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, '"153848f9d28814eafd4a11c135ccc49b"'),
  (3, 2, 'quote', 0, 'call', 'waiting', 1, 1800000000011, NULL, NULL, NULL, 'a2dbc8c9ea4f3755a5ef75e9afbdc44f', 4, 0, '0 order', 34, NULL, NULL),
  (5, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000000025, 1800000000025, NULL, NULL, NULL, NULL, 0, '0 large order', 34, NULL, '"5185e08f4d84320649215f78c8786d38"'),
  (6, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000000034, 1800000000034, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, '"830dc942073882fdddece14e9d83aaa8"'),
  (7, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000026038, 1800000026038, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, '"10f6318f99528e46d9a38a29c50a0ad7"'),
  (95, 1, 'reserve', 0, 'do', 'succeeded', 1, 1800000086458, 1800000086458, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, '"18ba19723f8aa6fc59771a85cf22143b"'),
  (95, 2, 'charge', 0, 'do', 'started', 1, 1800000086464, NULL, NULL, NULL, NULL, NULL, 0, '0 order', 34, NULL, NULL);

INSERT INTO d1q_runs (id, seq, voided, source, started_at, alive_until, ended_at, report, runner, runner_error) VALUES
  ('01a3185c5000f211f194e962657d', 6, 0, 'cron', 1800000000001, 1800000120019, 1800000000019, '{"claimed":3,"reclaimed":0,"succeeded":0,"continued":3,"retried":0,"failed":0,"unknown":0,"expired":0,"handed_back":0,"lost_leases":0,"uncertain_writes":0,"calls":5,"rows_read":1210,"rows_written":32,"kinds":{"order":{"succeeded":0,"retried":0,"failed":0,"unknown":0,"timed":3,"total_ms":30,"max_ms":10}}}', NULL, NULL),
  ('01a3185da1b5c7741eaf2ae82ea8', 4, 0, 'cron', 1800000086454, 1800000206464, NULL, '{"claimed":1,"reclaimed":0,"succeeded":0,"continued":0,"retried":0,"failed":0,"unknown":0,"expired":0,"handed_back":0,"lost_leases":0,"uncertain_writes":0,"calls":3,"rows_read":947,"rows_written":8,"kinds":{"order":{"succeeded":0,"retried":0,"failed":0,"unknown":0,"timed":0,"total_ms":0,"max_ms":0}}}', NULL, NULL);

INSERT INTO d1q_totals (id, day, rows_written, last_queue, last_tick_at, pruned_to, succeeded, retried, failed, unknown, lost_leases, reclaimed, uncertain_writes, longest_wait_ms, longest_waiting_id, surveyed_kind, surveyed_queue, surveyed_due_at, surveyed_id, busy_until, effect_writes, admitted_ahead, searched_due_at, searched_id, overtakers, runner_error, runner_ms) VALUES
  (1, 20833, 672, 'default', 1800000086454, 0, 4, 0, 1, 0, 0, 0, 7, 0, NULL, NULL, NULL, NULL, NULL, 1800000085784.0454, '{"large order":1,"note":1,"refuse":2,"order":1}', 0, 0, 0, '[]', NULL, 0);

INSERT INTO effects (job, what) VALUES
  (1, 'reserve'),
  (2, 'reserve'),
  (3, 'reserve'),
  (5, 'reserve'),
  (6, 'reserve'),
  (7, 'reserve'),
  (95, 'reserve');

DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence (name, seq) VALUES
  ('d1q_jobs', 95);
