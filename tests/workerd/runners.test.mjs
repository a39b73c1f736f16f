import assert from "node:assert/strict";
import { test } from "node:test";
import { startWorker, until } from "./support/harness.mjs";
import { startEither, testBoth, TYPESCRIPT_APP } from "./support/languages.mjs";

const RUST_APP = "tests/workerd/app/build";
const vars = { D1Q_ADMIN_TOKEN: "token", D1Q_MAX_RUNS: "4" };
const RUNNERS = { runners: "D1qRunner", vars };
const headers = { authorization: "Bearer token" };
const NAP = { kind: "sleep", payload: { ms: 1 } };

const untilSucceeded = (db, count) => until(`${count} jobs`, async () => (await db.states()).succeeded === count);
const sources = async (db) => (await db.sql("SELECT source FROM d1q_runs ORDER BY id")).map(({ source }) => source);

testBoth("a tick leaves its run to a runner, which starts a delayed job with no other tick", async (t) => {
  const { worker, db, receiver } = await startEither(t, { ...RUNNERS, buildDir: RUST_APP });
  await db.enqueue({ kind: "fetch", payload: { url: receiver.url("/now") } });
  await db.enqueue({ kind: "fetch", payload: { url: receiver.url("/later") }, run_at: Date.now() + 2000 });

  const { error, calls } = await worker.tick();

  // A runner's first tick reads the schema's version.
  assert.deepEqual([error, calls], [undefined, 1]);
  await untilSucceeded(db, 2);
  assert.deepEqual([...new Set(await sources(db))], ["runner"]);
});

testBoth("a wake is served by a runner", async (t) => {
  const { worker, db } = await startEither(t, { ...RUNNERS, buildDir: RUST_APP });
  await db.enqueue(NAP);

  await worker.request("/wake");

  await until("the job", async () => (await db.job(1)).state === "succeeded");
  assert.deepEqual([...new Set(await sources(db))], ["runner"]);
});

testBoth("runners in one isolate hold more slow jobs than one could, and each is sent once", async (t) => {
  const { worker, db, receiver } = await startEither(t, { ...RUNNERS, buildDir: RUST_APP });
  let release;
  const released = new Promise((resolve) => (release = resolve));
  receiver.respond = () => released;
  for (let n = 0; n < 30; n++) await db.enqueue({ kind: "fetch", payload: { url: receiver.url(`/${n}`) } });

  await worker.tick();
  await until("all but the last slot of four runners to fill", () => receiver.requests.length === 19);
  release({});

  await untilSucceeded(db, 30);
  assert.equal(receiver.requests.length, 30);
});

test("a runner whose handler panicked serves the next tick", async (t) => {
  const { worker, db } = await startWorker(t, { ...RUNNERS, buildDir: RUST_APP });
  await db.enqueue({ kind: "panic" });
  await worker.tick();
  const panics = () => worker.logs.filter((line) => line.startsWith("Critical Error: Rust panic")).length;
  await until("the panic", () => panics() >= 1);
  await db.enqueue(NAP);

  // One death could be any job's doing, so the job starts again beside the other. After the second, it runs alone.
  await worker.tick();
  await until("the second panic", () => panics() >= 2);
  await worker.tick();

  await untilSucceeded(db, 1);
  assert.deepEqual(await db.sql("SELECT attempts, crashes FROM d1q_jobs WHERE id = 2"), [{ attempts: 1, crashes: 0 }]);
  assert.deepEqual([...new Set(await sources(db))], ["runner"]);
});

const BROKEN = {
  "is not a namespace": [{ vars: { ...vars, D1Q_RUNNERS: "D1qRunner" } }, /idFromName/],
  "has another class": [{ vars, runners: "Stranger" }, /is not d1q's runner/],
  "has a class that is not exported": [{ vars, runners: "Missing" }, /no runner was reached/],
};

for (const [fault, [options, cause]] of Object.entries(BROKEN)) {
  test(`if D1Q_RUNNERS ${fault}, the tick makes the run, and the log, health and runs name the fix`, async (t) => {
    const { worker, db } = await startWorker(t, options);
    await db.enqueue(NAP);

    assert.equal((await worker.tick()).error, undefined);

    assert.deepEqual(await db.states(), { succeeded: 1 });
    const [{ error }] = await worker.events("runner_failed");
    assert.match(error, cause);
    assert.match(error, /d1q init --runners/);
    const health = await worker.request("/health");
    assert.deepEqual([health.status, JSON.parse(health.body).status], [503, "runners"]);
    assert.match((await worker.request("/api/runs", { headers })).body, /d1q init --runners/);
  });
}

test("a second TypeScript queue on another database makes its own runs, quietly if it has runners: false", async (t) => {
  const { worker, databases } = await startWorker(t, { ...RUNNERS, buildDir: TYPESCRIPT_APP, databases: ["DB", "OTHER"] });
  const tickNeighbour = async (n) => {
    await databases.OTHER.enqueue(NAP);
    assert.equal(JSON.parse((await worker.request(`/tick-neighbour?n=${n}`)).body).succeeded, 1);
    return (await databases.OTHER.sql("SELECT runner_error FROM d1q_totals"))[0].runner_error;
  };

  assert.match(await tickNeighbour(0), /another queue, which may be on another database.*runners: false/);
  assert.equal(await tickNeighbour(1), null);
});

testBoth("a Worker that still has D1Q_SELF makes one run a tick, and logs the upgrade step", async (t) => {
  const D1Q_SELF = t.mock.fn(() => new Response());
  const { worker, db } = await startEither(t, { vars, services: { D1Q_SELF } });
  await db.enqueue(NAP);

  assert.equal((await worker.tick()).error, undefined);

  assert.deepEqual([await db.states(), await sources(db)], [{ succeeded: 1 }, ["cron"]]);
  assert.match((await worker.events("upgrade_needed"))[0].step, /d1q init --runners/);
  assert.equal(D1Q_SELF.mock.callCount(), 0);
});
