import assert from "node:assert/strict";
import { test } from "node:test";
import parseMetrics from "parse-prometheus-text-format";
import { startWorker } from "./support/harness.mjs";

const TOKEN = "a-token-for-these-tests";
const LONG_AGO = "unixepoch() * 1000 - 3600000";

async function startAdmin(t) {
  const { worker, db } = await startWorker(t, { vars: { D1Q_ADMIN_TOKEN: ` ${TOKEN}\n` } });
  const send = (path, { headers, ...init } = {}) =>
    worker.request(path, { ...init, headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
  /** `values` may use the job's place, `i`. */
  const insert = (count, columns, values) =>
    db.sql(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
      INSERT INTO d1q_jobs (${columns}) SELECT ${values} FROM n`);
  return { worker, db, send, insert };
}

test("a wrong token, or one that is not text, costs no D1 call", async (t) => {
  const { send } = await startAdmin(t);
  const wrong = await send("/api/jobs/retry", { method: "POST", body: "{}", headers: { authorization: "Bearer no" } });
  const object = await send("/api/jobs", { vars: { D1Q_ADMIN_TOKEN: {} }, headers: { authorization: "Bearer [object Object]" } });
  assert.deepEqual([wrong.status, wrong.calls, object.status, object.calls], [401, 0, 403, 0]);
});

test("a job comes back byte for byte, and is retried under its ETag and run by wake", async (t) => {
  const { db, send } = await startAdmin(t);
  const payload = '{ "ms": 0e0,\n "n": 9007199254740993 }';
  await db.enqueue({ kind: "absent", payload });
  const id = await db.enqueue({ kind: "sleep", payload: { ms: 0 }, run_at: "2099-01-01" });
  assert.equal(JSON.parse((await send("/api/jobs/1")).body).payload, payload);

  const { etag } = Object.fromEntries(new Headers((await send(`/api/jobs/${id}`)).headers));
  const retry = async () => (await send(`/api/jobs/${id}/retry`, { method: "POST", headers: { "if-match": etag } })).status;
  assert.deepEqual([await retry(), await retry()], [200, 412]);
  assert.equal((await send("/api/wake", { method: "POST" })).status, 202);
  assert.equal((await db.job(id)).state, "succeeded");
});

test("a Prometheus parser reads the metrics, whatever a kind is called", async (t) => {
  const { worker, db, send } = await startAdmin(t);
  const kind = 'a"} 1\nd1q_healthy 7 \\n é';
  await db.enqueue({ kind, created_at: Date.now() - 3_600_000 });
  await db.enqueue({ kind: "sleep", payload: { ms: 0 } });
  await worker.tick();
  await worker.tick();
  const families = parseMetrics((await send("/metrics", { vars: { D1Q_DAILY_WRITES: "900" } })).body);
  const samples = (name) => families.find((family) => family.name === `d1q_${name}`).metrics;
  const value = (name, label) => Number(samples(name).find(({ labels = {} }) => Object.values(labels)[0] === label).value);

  assert.deepEqual(samples("unhandled_kind"), [{ value: "1", labels: { kind } }]);
  assert.deepEqual([value("jobs", "ready"), value("outcomes_total", "succeeded"), value("rows_written_allowance")], [1, 1, 900]);
  assert.ok(value("oldest_due_age_seconds") >= 3599 && value("rows_written_today") > 0);
  for (const name of ["healthy", "lost_leases_total", "dead_runs", "uncertain_writes_total"]) assert.equal(value(name), 0, name);
});

test("health reads at most 100 rows and a tick 1,100, however the jobs are spread and whatever holds them", async (t) => {
  const { worker, db, send, insert } = await startAdmin(t);
  for (let ticks = 0; ticks < 81; ticks++) await worker.tick();
  const holds = {
    fresh: "UPDATE d1q_jobs SET created_at = unixepoch() * 1000",
    backdated: "UPDATE d1q_jobs SET created_at = unixepoch() * 1000, run_at = '2020-01-01'",
    paused: "INSERT INTO d1q_queues (name, paused) SELECT DISTINCT queue, 1 FROM d1q_jobs",
    running: "INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until) SELECT id, '', 1, 9e15 FROM d1q_jobs",
  };
  let [most, mostByTick] = [0, 0];
  for (const lanes of ["'k' || i, 'q', 0", "'k', 'q' || i, 0", "'k', 'q', i", "'k' || (i % 50), 'q' || (i % 3), i % 4", "'k' || (i % 9), 'q', 0"]) {
    for (const [name, hold] of Object.entries(holds)) {
      await db.batch(["d1q_jobs", "d1q_claims", "d1q_queues"].map((table) => [`DELETE FROM ${table}`]));
      await insert(1000, "kind, queue, priority, created_at", `${lanes}, ${LONG_AGO}`);
      await db.batch([[hold], ["INSERT OR IGNORE INTO d1q_queues (name) SELECT DISTINCT queue FROM d1q_jobs"]]);
      const tick = await worker.tick();
      const { status, rowsRead } = await send("/health");
      assert.ok(status === 200 && rowsRead <= 100, `${name} ${lanes} gave ${status} after ${rowsRead} rows`);
      most = Math.max(most, rowsRead);
      // A tick reads the claims of running jobs too.
      if (name !== "running") mostByTick = Math.max(mostByTick, tick.rowsRead);
    }
  }
  t.diagnostic(`at most ${most} rows, and ${mostByTick} by a tick`);
  assert.ok(mostByTick <= 1100, `${mostByTick} rows`);
});

test("health reads at most 100 rows when the day's writes are spent and the first jobs cannot run", async (t) => {
  const { worker, db, send, insert } = await startAdmin(t);
  for (let ticks = 0; ticks < 81; ticks++) await worker.tick();
  await insert(1, "kind, queue, group_key", "'sleep', 'held', 'group'");
  await insert(1, "kind, serial_key, after_group", "'sleep', 'line', 'group'");
  // Health looks past paused schedules, both those that are late and those that are new.
  await db.sql("INSERT INTO d1q_schedules (name, cron, kind, paused) SELECT key, '* * * * *', 'sleep', 1 FROM json_each(?)", JSON.stringify(Array(20).fill(0)));
  await db.sql("UPDATE d1q_schedules SET next_at = 1e12, planned_at = 1e12, seen = timing || 'NULLNULL' WHERE rowid <= 10");
  for (const names of [["held"], Array.from({ length: 50 }, (_, size) => `${"h".repeat(size)}*`)]) {
    await db.sql("INSERT INTO d1q_queues (name, paused) SELECT value, 1 FROM json_each(?)", JSON.stringify(names));
    const { status, rowsRead } = await send("/health", { vars: { D1Q_DAILY_WRITES: "1" } });
    t.diagnostic(`${rowsRead} rows`);
    assert.ok(status === 200 && rowsRead <= 100, `${status} after ${rowsRead} rows`);
  }
});

test("ten times as many tenants under patterns cost the routes no more rows", async (t) => {
  const { worker, db, send, insert } = await startAdmin(t);
  for (let ticks = 0; ticks < 81; ticks++) await worker.tick();
  await db.sql("INSERT INTO d1q_queues (name, paused, rate_limit, rate_period_ms) VALUES ('*', 0, 9, 1000), ('t:*', 1, NULL, NULL)");
  const limits = { "/health": 100, "/metrics": 5000, "/api/overview": 7000, "/api/queues": 1000, "/api/jobs": 2000, "/api/jobs/1": 150 };
  const costs = [];
  for (const tenants of [1100, 9900]) {
    await insert(tenants, "kind, queue", "'sleep', printf('t:%05d:mail', i)");
    await db.sql("INSERT OR IGNORE INTO d1q_queues (name, max_running) SELECT replace(queue, 'mail', '*'), 2 FROM d1q_jobs");
    const cost = {};
    for (const [path, limit] of Object.entries(limits)) {
      // With the day's writes spent, health also asks whether a job could run.
      const { status, rowsRead } = await send(path, { vars: { D1Q_DAILY_WRITES: "1" } });
      t.diagnostic(`${path}: ${rowsRead} rows`);
      assert.ok(status === 200 && rowsRead <= limit, `${path} gave ${status} after ${rowsRead} rows`);
      cost[path] = rowsRead;
    }
    costs.push(cost);
  }
  for (const path of Object.keys(limits)) assert.ok(costs[1][path] <= costs[0][path] * 1.1, `${path}: ${JSON.stringify(costs)}`);
});

test("a job's relatives are counted in a bounded number of rows", async (t) => {
  const { send, insert } = await startAdmin(t);
  const state = `'["pending", "succeeded", "failed", "unknown", "cancelled"]' ->> (i % 5)`;
  await insert(5000, "kind, state, serial_key, group_key, after_group", `'k', ${state}, 'line', 'group', 'earlier'`);
  await insert(5000, "kind, state, group_key", `'k', ${state}, 'earlier'`);
  const { status, rowsRead } = await send("/api/jobs/2500/relatives");
  t.diagnostic(`${rowsRead} rows`);
  assert.ok(status === 200 && rowsRead <= 1300, `${status} after ${rowsRead} rows`);
});

test("each request of a bulk cancel is bounded among other jobs, and the last says if it could not see them all", async (t) => {
  const { send, insert } = await startAdmin(t);
  await insert(12_000, "kind, queue, run_at", "'other', 'q', '2099-01-01'");
  await insert(3, "kind, queue, run_at", "'rare', 'q', '2099-01-01'");
  const cancel = async (filter) => {
    let [total, most, last] = [0, 0, {}];
    do {
      const { body, rowsRead } = await send("/api/jobs/cancel", { method: "POST", body: JSON.stringify({ ...filter, cursor: last.next_cursor }) });
      last = JSON.parse(body);
      [total, most] = [total + last.changed, Math.max(most, rowsRead)];
    } while (last.next_cursor);
    t.diagnostic(`${JSON.stringify(filter)}: at most ${most} rows`);
    return { total, most, complete: last.complete };
  };
  const filters = ["scheduled", "pending"].map((state) => ({ state, kind: "rare" }));
  const [first, second] = [await cancel(filters[0]), await cancel(filters[1])];
  assert.deepEqual([first.total, first.complete, second.total, second.complete], [3, false, 0, false]);
  await insert(12_000, "kind, queue, run_at", "'other', 'q', '2099-01-01'");
  for (const filter of filters) assert.ok((await cancel(filter)).most <= Math.max(first.most, second.most) + 100);
  assert.equal((await cancel({ state: "failed", kind: "rare" })).complete, true);
});

test("each route reads a bounded number of 200,000 jobs", async (t) => {
  const { worker, db, send, insert } = await startAdmin(t);
  await worker.tick();
  const lanes = "'k' || (i % 5), 'q' || (i % 31)";
  await insert(1, "kind, queue", "'rare', 'rare'");
  await insert(100_000, "kind, queue, state, finished_at", `${lanes}, iif(i % 10, 'succeeded', iif(i % 20, 'failed', 'unknown')), 1`);
  await insert(90_000, "kind, queue, run_at", `${lanes}, iif(i % 3, NULL, '2099-01-01')`);
  await insert(10_000, "kind, queue, blocked_by", `${lanes}, 1`);
  await db.sql("UPDATE d1q_jobs SET group_key = 'large' WHERE id BETWEEN 2 AND 10000");
  await db.sql("PRAGMA optimize");

  const post = (body) => ({ method: "POST", body: JSON.stringify(body) });
  for (const [path, limit, init] of [
    ["/health", 100],
    ["/metrics", 5000],
    ["/api/overview", 7000],
    ["/api/queues", 5500],
    ["/api/runs", 60],
    ["/api/schedules", 60],
    ["/api/jobs/1", 20],
    ...["", "state=failed", "state=pending", "state=succeeded", "kind=rare", "queue=rare"].map((query) => [`/api/jobs?${query}`, 1000]),
    ...["pending", "failed"].map((state) => [`/api/jobs?state=${state}&kind=none`, 1000]),
    ["/api/jobs?key=none", 50],
    ["/api/jobs?serial_key=none&state=pending", 50],
    ["/api/jobs?serial_key=none", 1000],
    ["/api/jobs?group_key=none", 50],
    ["/api/jobs?search=none", 50],
    ["/api/jobs?group_key=large", 1000],
    ["/api/jobs/count?state=pending", 2500],
    ["/api/jobs/1/cancel", 50, post({})],
    ["/api/jobs/retry", 2500, post({ state: "failed" })],
    ["/api/jobs/cancel", 2500, post({ state: "pending", queue: "q7" })],
  ]) {
    const { status, body, rowsRead } = await send(path, init);
    t.diagnostic(`${path}: ${rowsRead} rows`);
    assert.ok(status === 200 && rowsRead <= limit, `${path} gave ${status} after ${rowsRead} rows`);
    const { next_cursor: cursor } = path.includes("?") ? JSON.parse(body) : {};
    if (cursor) assert.ok((await send(`${path}&cursor=${cursor}`)).rowsRead <= limit, `the second page of ${path}`);
  }
});
