-- Something for each page of the dashboard. The history is made up; the pending jobs really run.
CREATE TABLE sample (i INTEGER PRIMARY KEY);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) INSERT INTO sample SELECT i FROM n;

INSERT INTO d1q_runs (id, seq, source, started_at, alive_until, ended_at, report)
SELECT printf('%012x%016x', at, random()), 3, 'cron', at, at + 120000, at + 40 * jobs,
  json_object('claimed', jobs, 'succeeded', jobs - retried - failed, 'retried', retried, 'failed', failed,
    'rows_read', 30 * jobs, 'rows_written', 7 * jobs, 'unknown', i = 30, 'kinds', json_object(
      'http', json_object('succeeded', jobs - retried - failed - 20, 'retried', retried, 'failed', 0, 'unknown', 0,
        'timed', jobs - failed - 20, 'total_ms', 240 * (jobs - failed - 20), 'max_ms', 900 + 20 * i,
        'fetches', jobs - failed - 20, 'max_fetches', 1, 'calls', 0, 'max_calls', 0),
      'sleep', json_object('succeeded', 5, 'retried', 0, 'failed', failed, 'unknown', i = 30,
        'timed', 5 + failed, 'total_ms', 1000 + 30000 * failed, 'max_ms', iif(failed, 30000, 200),
        'fetches', 0, 'max_fetches', 0, 'calls', 0, 'max_calls', 0),
      'sql', json_object('succeeded', 15, 'retried', 0, 'failed', 0, 'unknown', 0, 'timed', 15, 'total_ms', 30, 'max_ms', 6,
        'fetches', 0, 'max_fetches', 0, 'calls', 0, 'max_calls', 0)))
FROM (
  SELECT i, (unixepoch() - 60 * i) * 1000 AS at, 70 - abs(i - 22) + i * i * 7 % 19 AS jobs,
    iif(i BETWEEN 14 AND 21, 30 - i, i % 4) AS retried, iif(i BETWEEN 13 AND 16, 3, 0) AS failed
  FROM sample WHERE i < 60
);

UPDATE d1q_totals SET (succeeded, retried, failed, unknown, rows_written) = (
  SELECT sum(report ->> 'succeeded'), sum(report ->> 'retried'), sum(report ->> 'failed'), sum(report ->> 'unknown'),
    sum(report ->> 'rows_written')
  FROM d1q_runs
);

INSERT INTO d1q_jobs (kind, queue, state, attempts, max_attempts, created_at, finished_at, error, history, payload)
SELECT 'sleep', 'reports', 'failed', 2, 2, at - 90000, at, 'timed out after 30000 ms',
  json_array(
    json_object('attempt', 1, 'at', at - 60000, 'error', 'timed out after 30000 ms'),
    json_object('attempt', 2, 'at', at, 'error', 'timed out after 30000 ms')),
  json_object('ms', 10 * i)
FROM (SELECT i, (unixepoch() - 980 + 15 * i) * 1000 AS at FROM sample WHERE i <= 12);

INSERT INTO d1q_jobs (kind, queue, state, attempts, max_attempts, group_key, finished_at, error, payload)
VALUES ('sleep', 'billing', 'unknown', 1, 1, 'invoices', unixepoch() * 1000, 'its run died after it had started', '{"ms": 10}');
INSERT INTO d1q_jobs (kind, queue, after_group, payload) VALUES ('sleep', 'billing', 'invoices', '{"ms": 10}');

INSERT INTO d1q_queues (name, paused, max_running, rate_limit, rate_period_ms)
VALUES ('exports', 1, NULL, NULL, NULL), ('reports', 0, 2, 30, 60000);
INSERT INTO d1q_jobs (kind, queue, payload) SELECT 'sleep', 'exports', '{"ms": 20}' FROM sample WHERE i <= 42;
INSERT INTO d1q_jobs (kind, queue, run_at, payload) SELECT 'sleep', 'reports', unixepoch() + 3 * i, '{"ms": 200}' FROM sample;

INSERT INTO d1q_schedules (name, cron, timezone, kind, queue, skip_if_pending, payload) VALUES
  ('refresh-cache', '* * * * *', 'UTC', 'sleep', 'default', 1, '{"ms": 50}'),
  ('weekday-report', '0 6 * * 1-5', 'Europe/Berlin', 'sleep', 'reports', 0, '{"ms": 50}'),
  ('mistyped', '0 25 * * *', 'UTC', 'sleep', 'default', 0, '{"ms": 50}');

DROP TABLE sample;
