import assert from "node:assert/strict";
import { test } from "node:test";
import { HOLD, startWorker, until } from "./support/harness.mjs";
import { startEither, testBoth } from "./support/languages.mjs";

const APP = { buildDir: "tests/workerd/app/build" };
const RECORD_EFFECT = { statements: [{ sql: "INSERT INTO effects VALUES (1)" }] };

const panics = (worker) => worker.logs.filter((line) => line.startsWith("panicked at")).length;

/** A tick that panics never answers, so this ends it as the platform would, and lets its leases lapse. */
async function tickOrDie(worker, db) {
  const before = panics(worker);
  let hasEnded = false;
  // workerd may fail the request as hung. That is a panic too, whose log line is still to come.
  const tick = worker.tick().then(() => (hasEnded = true), () => {});
  await until("the tick to end or panic", () => hasEnded || panics(worker) > before);
  await worker.kill();
  await tick;
  await db.expireLeases();
}

function tickUntilNonePending(worker, db) {
  return until("every job to end", async () => {
    await tickOrDie(worker, db);
    return !(await db.states()).pending;
  });
}

test("a job that panics is given up with no attempt spent, and its neighbours succeed at their first", async (t) => {
  const { worker, db, receiver } = await startWorker(t, APP);
  await db.sql("CREATE TABLE effects (n INTEGER)");
  const enqueueNeighbours = async () => {
    await db.enqueue({ kind: "http", payload: { url: receiver.url("/hook") } });
    await db.enqueue({ kind: "sql", payload: RECORD_EFFECT });
  };
  await enqueueNeighbours();
  const id = await db.enqueue({ kind: "panic" });
  await enqueueNeighbours();

  await tickUntilNonePending(worker, db);

  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts], ["failed", 0]);
  assert.match(job.error, /given up: 6 runs died.*not known/);
  const neighbours = await db.sql("SELECT state, attempts FROM d1q_jobs WHERE id <> ?", id);
  assert.deepEqual(neighbours, Array(4).fill({ state: "succeeded", attempts: 1 }));
  assert.deepEqual([await db.count("effects"), await db.count("d1q_claims")], [2, 0]);
});

test("a one-attempt job that panics ends unknown and never starts again", async (t) => {
  const { worker, db } = await startWorker(t, APP);
  const id = await db.enqueue({ kind: "panic", max_attempts: 1 });

  await tickUntilNonePending(worker, db);

  await worker.events("job_failed");
  assert.deepEqual([(await db.job(id)).state, panics(worker)], ["unknown", 1]);
});

testBoth("a handler's own fetch is aborted through its signal when its lease is lost", async (t) => {
  const { worker, db, receiver } = await startEither(t, { ...APP, vars: { D1Q_LEASE_MS: "4000" } });
  receiver.respond = () => HOLD;
  const id = await db.enqueue({ kind: "fetch", payload: { url: receiver.url("/lost") } });
  // This one keeps the invocation alive, whose end would hang up too.
  await db.enqueue({ kind: "fetch", payload: { url: receiver.url("/kept") } });
  const run = worker.tick();
  const [lost, kept] = [await receiver.received("/lost"), await receiver.received("/kept")];

  const TAKE_OVER = `UPDATE d1q_claims SET claimed_by = 'another.1', claim_token = claim_token + 1,
    lease_until = lease_until + 3600000 WHERE job_id = ?`;
  await db.sql(TAKE_OVER, id);

  await until("the request to be aborted", () => lost.aborted);
  assert.equal(kept.aborted, false);
  kept.reply();
  assert.equal((await run).error, undefined);
  assert.deepEqual([await db.states(), (await db.job(id)).attempts], [{ pending: 1, succeeded: 1 }, 0]);
});

for (const [maxAttempts, state, requests] of [[20, "succeeded", 2], [1, "unknown", 1]]) {
  testBoth(`a job of ${maxAttempts} attempts whose run is killed during its request ends ${state}`, async (t) => {
    const { worker, db, receiver } = await startEither(t, APP);
    receiver.respond = (_request, nth) => (nth === 1 ? HOLD : {});
    const id = await db.enqueue({ kind: "http", payload: { url: receiver.url("/hook") }, max_attempts: maxAttempts });
    const run = worker.tick();
    await receiver.received("/hook");

    await worker.kill();
    assert.equal((await run).killed, true);
    await db.expireLeases();
    await worker.drain();

    const job = await db.job(id);
    assert.equal(job.state, state);
    assert.deepEqual(receiver.requests.map(({ headers }) => headers["idempotency-key"]), Array(requests).fill(job.idempotency_key));
  });
}

testBoth("a run that is killed as its effects commit does not have them repeated", async (t) => {
  const { worker, db } = await startEither(t, APP);
  await db.sql("CREATE TABLE effects (n INTEGER)");
  await db.enqueue({ kind: "sql", payload: RECORD_EFFECT });

  const { killed } = await worker.tick({}, { faults: [{ fault: "kill", sql: "INSERT INTO effects" }] });
  await db.expireLeases();
  await worker.drain();

  assert.deepEqual([killed, await db.states(), await db.count("effects")], [true, { succeeded: 1 }, 1]);
});
