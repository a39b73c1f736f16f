import assert from "node:assert/strict";
import { HOLD, until } from "./support/harness.mjs";
import { startEither, testBoth } from "./support/languages.mjs";

const FREQUENT_HEARTBEATS = { D1Q_LEASE_MS: "4000" };
const FREE_PLAN_LIMITS = { calls: 50, fetches: 50 };
const RECORD_EFFECT = { sql: "INSERT INTO effects VALUES (1)" };

async function start(t, options) {
  const { worker, db, receiver } = await startEither(t, options);
  await db.sql("CREATE TABLE effects (n INTEGER)");
  const enqueueHttp = (path) => db.enqueue({ kind: "http", payload: { url: receiver.url(path) } });
  const enqueueSql = (...statements) => db.enqueue({ kind: "sql", payload: { statements } });
  return { worker, db, receiver, enqueueHttp, enqueueSql };
}

/** Starts a run and stops it between a job's handler and the batch that would commit its effects. */
async function stallBeforeEffects(worker) {
  const run = worker.tick({}, { faults: [{ fault: "stall", sql: RECORD_EFFECT.sql, times: 1 }] });
  await worker.untilStalled();
  return async function finish() {
    await worker.resume();
    assert.equal((await run).error, undefined);
  };
}

testBoth("a job inserted by SQL is run by the next tick, which leaves no claim", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  const id = await enqueueHttp("/hook");

  assert.equal((await worker.tick()).error, undefined);

  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts, JSON.parse(job.result)], ["succeeded", 1, { status: 200, body: "ok" }]);
  assert.deepEqual(receiver.requests.map(({ headers }) => headers["idempotency-key"]), [job.idempotency_key]);
  assert.equal(await db.count("d1q_claims"), 0);
});

testBoth("a webhook that fails once is retried, and its history keeps the failure", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  receiver.respond = (_request, nth) => ({ status: nth === 1 ? 503 : 200 });
  const id = await enqueueHttp("/hook");

  await worker.drain();

  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts, JSON.parse(job.history).length], ["succeeded", 2, 1]);
  assert.match(job.history, /503/);
});

testBoth("a run that lost its lease cannot write its result while the new owner works", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  receiver.respond = () => HOLD;
  const id = await enqueueHttp("/hook");
  const staleRun = worker.tick();
  const staleRequest = await receiver.received("/hook");
  const staleToken = await db.value("SELECT claim_token FROM d1q_claims");

  await db.expireLeases();
  const currentRun = worker.tick();
  const currentRequest = await receiver.received("/hook", 2);
  staleRequest.reply({ body: "stale" });
  await staleRun;
  assert.equal((await db.job(id)).state, "pending");

  currentRequest.reply({ body: "current" });
  await currentRun;
  const job = await db.job(id);
  assert.equal(JSON.parse(job.result).body, "current");
  assert.ok(job.claim_token > staleToken);
});

testBoth("a run that lost its lease commits no effects", async (t) => {
  const { worker, db, enqueueSql } = await start(t);
  await enqueueSql(RECORD_EFFECT);
  const finishStaleRun = await stallBeforeEffects(worker);

  await db.expireLeases();
  await worker.drain();
  await finishStaleRun();

  assert.equal(await db.count("effects"), 1);
});

testBoth("heartbeats keep a job past the end of its first lease", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t, { vars: FREQUENT_HEARTBEATS });
  receiver.respond = (_request, nth) => (nth === 1 ? HOLD : {});
  const id = await enqueueHttp("/slow");
  const owner = worker.tick();
  const request = await receiver.received("/slow");
  const [claim] = await db.sql("SELECT claim_token, lease_until FROM d1q_claims");

  await until("the first lease to end", () => db.value("SELECT unixepoch('subsec') * 1000 > ?", claim.lease_until));
  await worker.tick();
  request.reply();
  await owner;

  const job = await db.job(id);
  assert.deepEqual([job.state, job.claim_token, receiver.requests.length], ["succeeded", claim.claim_token, 1]);
});

testBoth("a heartbeat that finds the lease taken aborts the job's fetch", async (t) => {
  const { worker, db, receiver } = await start(t);
  receiver.respond = (_request, nth) => (nth === 1 ? HOLD : {});
  // Its timeout is out of reach, so only the lost lease can end the request.
  await db.enqueue({ kind: "http", payload: { url: receiver.url("/slow") }, timeout_ms: 600_000 });
  const staleRun = worker.tick(FREQUENT_HEARTBEATS);
  const request = await receiver.received("/slow");
  await worker.stall();
  await worker.untilStalled();
  await db.expireLeases();
  await worker.drain();

  await worker.resume();

  assert.equal((await staleRun).error, undefined);
  await until("the fetch to be aborted", () => request.aborted);
  assert.deepEqual(await db.states(), { succeeded: 1 });
});

testBoth("a job cancelled while it runs commits nothing", async (t) => {
  const { worker, db, enqueueSql } = await start(t);
  const id = await enqueueSql(RECORD_EFFECT);
  const finishRun = await stallBeforeEffects(worker);

  await db.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = ?", id);
  await finishRun();

  const { state, result } = await db.job(id);
  assert.deepEqual([state, result, await db.count("effects")], ["cancelled", null, 0]);
});

testBoth("a job deleted while it runs commits nothing", async (t) => {
  const { worker, db, enqueueSql } = await start(t);
  const id = await enqueueSql(RECORD_EFFECT);
  const finishRun = await stallBeforeEffects(worker);

  await db.sql("DELETE FROM d1q_jobs WHERE id = ?", id);
  await finishRun();

  assert.deepEqual([await db.count("d1q_jobs"), await db.count("effects")], [0, 0]);
});

testBoth("a job edited while it runs commits only what its new payload says", async (t) => {
  const { worker, db, enqueueSql } = await start(t);
  const id = await enqueueSql(RECORD_EFFECT);
  const finishRun = await stallBeforeEffects(worker);

  await db.sql("UPDATE d1q_jobs SET payload = replace(payload, '(1)', '(2)') WHERE id = ?", id);
  await finishRun();
  await worker.drain();

  assert.deepEqual(await db.sql("SELECT n FROM effects"), [{ n: 2 }]);
});

testBoth("a conflict or a bad statement rolls back that job's effects and no other's", async (t) => {
  const { worker, db, enqueueSql } = await start(t);
  const conflicted = await enqueueSql(RECORD_EFFECT, { sql: "DELETE FROM effects WHERE n = 9", expect_changes: 1 });
  await enqueueSql({ sql: "INSERT INTO effects VALUES (2)" });
  const mistaken = await db.enqueue({
    kind: "sql",
    max_attempts: 2,
    payload: { statements: [RECORD_EFFECT, { sql: "DELETE FROM nowhere" }] },
  });

  await worker.drain();

  assert.deepEqual(await db.states(), { succeeded: 1, failed: 2 });
  assert.deepEqual(await db.sql("SELECT n FROM effects"), [{ n: 2 }]);
  assert.match((await db.job(conflicted)).error, /conflict/i);
  assert.match((await db.job(mistaken)).error, /nowhere/);
});

testBoth("a Free tick runs at least ten jobs within the plan's limits, and hands the rest back", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t, { vars: { D1Q_PLAN: undefined } });
  await Promise.all(Array.from({ length: 80 }, () => enqueueHttp("/hook")));

  const { error, calls } = await worker.tick();

  assert.equal(error, undefined);
  assert.ok(calls <= FREE_PLAN_LIMITS.calls, `${calls} D1 calls`);
  assert.ok(receiver.requests.length <= FREE_PLAN_LIMITS.fetches, `${receiver.requests.length} fetches`);
  assert.ok((await db.states()).succeeded >= 10);
  assert.equal(await db.value("SELECT count(*) FROM d1q_claims WHERE lease_until > unixepoch('subsec') * 1000"), 0);
  assert.equal(await db.value("SELECT sum(attempts) FROM d1q_jobs WHERE state = 'pending'"), 0);
});

testBoth("a run logs one line, and one more for each job that failed for good", async (t) => {
  const { worker, receiver, enqueueHttp } = await start(t, { vars: { D1Q_BACKOFF_MS: "600000" } });
  receiver.respond = ({ path }) => ({ status: Number(path.slice(1)) });
  for (const path of ["/200", "/410", "/503"]) await enqueueHttp(path);

  await worker.tick();

  assert.equal((await worker.events("run")).length, 1);
  const failures = await worker.events("job_failed");
  assert.equal(failures.length, 1);
  assert.match(JSON.stringify(failures[0]), /410/);
});
