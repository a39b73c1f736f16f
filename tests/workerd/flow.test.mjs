import assert from "node:assert/strict";
import { test } from "node:test";
import { insertJobs, sleeping } from "../../rig/jobs.ts";
import { APPLICATION_TABLES, sqlBlocks } from "./support/docs.mjs";
import { HOLD, startWorker } from "./support/harness.mjs";

async function start(t, vars) {
  const { worker, db, receiver } = await startWorker(t, { vars });
  await db.batch(APPLICATION_TABLES);
  const onLoopback = ([sql]) => [sql.replaceAll("https://example.com", receiver.url(""))];
  return {
    worker,
    db,
    receiver,
    recipe: (heading, block = 0) => db.batch(sqlBlocks("docs/flow.md", heading)[block].map(onLoopback)),
    async enqueueMail(jobs) {
      for (let n = 0; n < jobs; n++) await db.enqueue({ kind: "http", queue: "mail", payload: { url: receiver.url("/mail") } });
    },
    addUsers: (users) => db.sql("INSERT INTO users (email) SELECT key FROM json_each(?)", JSON.stringify(Array(users).fill(0))),
    async tickThriceAtOnce() {
      for (const { error } of await Promise.all([1, 2, 3].map(() => worker.tick({}, { latencyMs: 2 })))) assert.equal(error, undefined);
    },
  };
}

test("a paused queue starts nothing until it is resumed, and others go on", async (t) => {
  const { db, receiver, recipe, enqueueMail, tickThriceAtOnce } = await start(t);
  await enqueueMail(3);
  await db.enqueue({ kind: "sleep", payload: { ms: 0 } });
  await recipe("Pause a queue");
  await tickThriceAtOnce();
  assert.deepEqual([await db.states(), receiver.requests.length], [{ pending: 3, succeeded: 1 }, 0]);

  await recipe("Pause a queue", 1);
  await tickThriceAtOnce();
  assert.deepEqual([await db.states(), receiver.requests.length], [{ succeeded: 4 }, 3]);
});

test("while two jobs of a queue limited to two are running, other ticks start none", async (t) => {
  const { worker, db, receiver, recipe, enqueueMail, tickThriceAtOnce } = await start(t);
  receiver.respond = (_, nth) => (nth <= 2 ? HOLD : {});
  await recipe("Limit how many run at once");
  await enqueueMail(6);
  const first = worker.tick();
  await receiver.received("/mail", 2);
  await tickThriceAtOnce();
  assert.equal(receiver.requests.length, 2);

  for (const request of receiver.requests) request.reply();
  await first;
  assert.deepEqual(await db.states(), { succeeded: 6 });
});

test("overlapping ticks share one period's allowance, and the next period brings another", async (t) => {
  const { db, receiver, recipe, enqueueMail, tickThriceAtOnce } = await start(t);
  await enqueueMail(25);
  for (let round = 0; round < 2; round++) {
    await recipe("Limit the rate");
    await tickThriceAtOnce();
    assert.equal(receiver.requests.length, 10);
  }
  await db.sql("UPDATE d1q_queues SET period_started_at = period_started_at - rate_period_ms");
  await tickThriceAtOnce();
  assert.equal(receiver.requests.length, 20);
});

test("a tenant's only job does not wait behind another's backlog", async (t) => {
  const { worker, db, recipe } = await start(t, { D1Q_CONCURRENCY: "1", D1Q_RUN_MS: "1" });
  await recipe("Take turns");
  // The latency outlasts D1Q_RUN_MS, so each tick claims once.
  await worker.tick({}, { latencyMs: 5 });
  await worker.tick({}, { latencyMs: 5 });
  assert.deepEqual(await db.sql("SELECT id FROM d1q_jobs WHERE state = 'pending'"), [{ id: 2 }]);
});

test("a pattern limits each tenant by itself, unless the tenant's own row sets the limit", async (t) => {
  const { db, recipe, tickThriceAtOnce } = await start(t);
  await recipe("Limit every tenant");
  for (const queue of ["tenant-a", "Tenant-B", "tenant-gold"]) await db.sql(insertJobs(12, { ...sleeping(), queue: `'${queue}'` }));
  await tickThriceAtOnce();
  assert.deepEqual(await db.values("SELECT sum(state = 'succeeded') FROM d1q_jobs GROUP BY queue ORDER BY queue"), [10, 10, 12]);
});

test("the second job of a line waits while the first runs, and through its retry", async (t) => {
  const { worker, receiver, recipe, tickThriceAtOnce } = await start(t);
  receiver.respond = ({ path }, nth) => (path === "/paid" && nth === 1 ? HOLD : {});
  await recipe("Run in order");
  const first = worker.tick();
  const paid = await receiver.received("/paid");
  await tickThriceAtOnce();
  paid.reply({ status: 503 });
  await first;
  await worker.drain();
  assert.deepEqual(receiver.requests.map(({ path }) => path), ["/paid", "/paid", "/shipped"]);
});

test("a repeat under a unique key is dropped only while its job is pending", async (t) => {
  const { receiver, recipe, tickThriceAtOnce } = await start(t);
  for (const requests of [1, 2]) {
    for (let repeat = 0; repeat < 3; repeat++) await recipe("Keep only one pending");
    await tickThriceAtOnce();
    assert.equal(receiver.requests.length, requests);
  }
});

test("three debounced enqueues leave the last, which runs once when it is due", async (t) => {
  const { db, receiver, recipe, tickThriceAtOnce } = await start(t);
  for (let edit = 0; edit < 3; edit++) await recipe("Debounce");
  await tickThriceAtOnce();
  assert.deepEqual(await db.sql("SELECT id, state FROM d1q_jobs"), [{ id: 3, state: "pending" }]);

  await db.sql("UPDATE d1q_jobs SET run_at = run_at - 61");
  await tickThriceAtOnce();
  assert.equal(receiver.requests.length, 1);
});

test("the job that follows a group waits for its last member, and reads how each ended", async (t) => {
  const { worker, db, receiver, recipe, tickThriceAtOnce } = await start(t);
  receiver.respond = ({ path }) => (path === "/part/1" ? HOLD : { status: 400 });
  await recipe("Follow a group");
  const first = worker.tick();
  const slow = await receiver.received("/part/1");
  await tickThriceAtOnce();
  assert.equal(await db.count("import_outcomes"), 0);

  slow.reply();
  await first;
  const outcomes = await db.sql("SELECT * FROM import_outcomes ORDER BY state");
  assert.deepEqual(outcomes, [{ state: "failed", jobs: 1 }, { state: "succeeded", jobs: 1 }]);
});

test("cancelling a group's failed member releases the job that follows it", async (t) => {
  const { db, recipe, tickThriceAtOnce } = await start(t);
  await db.enqueue({ kind: "sleep", payload: { ms: -1 }, group_key: "import-7" });
  await db.enqueue({ kind: "sleep", payload: { ms: 0 }, after_group: "import-7" });
  await tickThriceAtOnce();
  assert.deepEqual(await db.states(), { failed: 1, pending: 1 });

  await recipe("Release a blocked job");
  await tickThriceAtOnce();
  assert.deepEqual(await db.states(), { cancelled: 1, succeeded: 1 });
});

test("two parents that fan out under the same keys make one child for each user", async (t) => {
  const { db, receiver, recipe, addUsers, tickThriceAtOnce } = await start(t);
  await addUsers(3);
  await recipe("Child jobs");
  await recipe("Child jobs");
  await tickThriceAtOnce();
  const keys = receiver.requests.map(({ headers }) => headers["idempotency-key"]).sort();
  assert.deepEqual([keys, await db.states()], [["digest-7-1", "digest-7-2", "digest-7-3"], { succeeded: 5 }]);
});

test("a job in plain SQL pages through a table and then stops", async (t) => {
  const { db, recipe, addUsers, tickThriceAtOnce } = await start(t);
  await addUsers(2500);
  await recipe("Checkpoints");
  await tickThriceAtOnce();
  assert.equal(await db.value("SELECT sum(welcomed) FROM users"), 2500);
  assert.deepEqual(await db.sql("SELECT id, state FROM d1q_jobs"), [{ id: 4, state: "succeeded" }]);
});

test("ticks stop claiming once the day's writes are spent, and the recipe shows it", async (t) => {
  const { db, recipe, enqueueMail, tickThriceAtOnce } = await start(t, { D1Q_DAILY_WRITES: "40" });
  await enqueueMail(100);
  await tickThriceAtOnce();
  await tickThriceAtOnce();
  const [{ results }] = await recipe("Keep to the Free quota");
  const { pending, succeeded } = await db.states();
  assert.ok(results[0].spent >= 40 && succeeded > 0 && pending > 50, JSON.stringify([results, pending]));
});

test("ticks prune an old success and leave an old failure to the recipe", async (t) => {
  const { db, recipe, tickThriceAtOnce } = await start(t);
  for (const ms of [0, -1]) await db.enqueue({ kind: "sleep", payload: { ms } });
  await tickThriceAtOnce();
  await db.sql("UPDATE d1q_jobs SET finished_at = unixepoch('now', '-31 days') * 1000");
  await tickThriceAtOnce();
  assert.deepEqual(await db.states(), { failed: 1 });

  await recipe("Clear out old jobs");
  assert.deepEqual(await db.states(), {});
});
