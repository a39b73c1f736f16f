// Runners under Cloudflare's limit on depth, through deploys, and in the database's region and jurisdiction.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { bundle } from "./support/bundle.mjs";
import { HOLD, ROOT, until } from "./support/harness.mjs";
import { startEither, testBoth } from "./support/languages.mjs";

const RUST_APP = "tests/workerd/app/build";
const VARS = { D1Q_MAX_RUNS: "4" };
/** More than two runners hold. */
const JOBS = 12;
/** Far below the 120 s of a lease, and below the 30 s after which a heartbeat would find a cancel. */
const SOON = { giveUpMs: 15_000 };

/** The receiver holds each job's request until `release`. */
async function startFleet(t, { vars, ...options } = {}) {
  const started = await startEither(t, { buildDir: RUST_APP, runners: "D1qRunner", vars: { ...VARS, ...vars }, ...options });
  const { db, receiver } = started;
  receiver.respond = () => HOLD;
  return {
    ...started,
    async load(jobs) {
      for (let id = 1; id <= jobs; id++) await db.enqueue({ kind: "fetch", payload: { url: receiver.url(`/${id}`) } });
    },
    untilStarts: (starts) => until(`${starts} starts`, () => receiver.requests.length >= starts, SOON),
    release() {
      receiver.respond = () => ({});
      for (const request of receiver.requests) if (!request.aborted) request.reply();
    },
  };
}

const untilSucceeded = (db, jobs) => until(`${jobs} jobs to succeed`, async () => (await db.states()).succeeded === jobs, SOON);

async function assertShallow(worker) {
  const { deepest } = await worker.objects();
  assert.ok(deepest > 1 && deepest <= 4, `requests nested ${deepest} deep`);
}

/** Gives the objects through which a tick and a wake ran `JOBS` jobs. */
async function placementsAfterWork({ worker, db, load, untilStarts, release }) {
  await load(JOBS);
  await worker.tick();
  await untilStarts(JOBS);
  await worker.request("/wake");
  release();
  await until("the jobs", async () => (await db.states()).succeeded >= JOBS, SOON);
  const { placements } = await worker.objects();
  const runners = placements.filter(({ name }) => !name.endsWith("/dispatcher"));
  assert.ok(runners.length >= 3, `only ${runners.length} runners were used`);
  return { placements, runners };
}

testBoth("requests nest at most four deep while ticks and wakes reach busy runners whose runs keep ending", async (t) => {
  const { worker, db, load, untilStarts, release } = await startFleet(t, { vars: { D1Q_RUN_MS: "300" } });
  await load(30);
  await worker.tick();
  await untilStarts(19);

  for (let n = 0; n < 20; n++) await Promise.all([worker.request("/wake"), n % 5 === 0 && worker.tick(), sleep(50)]);
  release();

  await until("the queue to empty", async () => !(await db.states()).pending, SOON);
  assert.deepEqual(Object.keys(await db.states()), ["succeeded"]);
  await assertShallow(worker);
});

/** Each job enqueues the next and wakes the queue. It stays at work until `release`, so that the chain crosses runners. */
const CHAIN = `
  import { waitUntil } from "cloudflare:workers";
  import { defineQueue, job } from "d1q";

  const link = job({
    async run({ url, left }, { env }) {
      if (left > 1) await queue.enqueue(env, "link", { url, left: left - 1 }).run();
      queue.wake(env, { waitUntil });
      await fetch(url);
    },
  });
  const queue = defineQueue()({ jobs: { link } });

  export const D1qRunner = queue.runner();
  export default { scheduled: queue.scheduled };`;

test("requests nest at most four deep when each handler wakes the queue for the next", async (t) => {
  const buildDir = bundle("chain", { stdin: { contents: CHAIN, resolveDir: ROOT } });
  const { worker, db, receiver, untilStarts, release } = await startFleet(t, { buildDir });
  await db.enqueue({ kind: "link", payload: { url: receiver.url(), left: 40 } });

  await worker.tick();
  await untilStarts(19);
  release();

  await untilSucceeded(db, 40);
  assert.equal(receiver.requests.length, 40);
  await assertShallow(worker);
});

testBoth("after each of two deploys, a tick or a wake starts the running jobs again, and nothing counts against them", async (t) => {
  const { worker, db, receiver, load, untilStarts, release } = await startFleet(t);
  await load(JOBS);
  await worker.tick();
  await untilStarts(JOBS);

  await worker.deploy();
  await worker.tick();
  await untilStarts(2 * JOBS);
  await worker.deploy();
  await worker.request("/wake");
  await untilStarts(3 * JOBS);
  assert.equal(await db.value("SELECT max(attempts + crashes) FROM d1q_jobs WHERE kind = 'fetch'"), 0);
  release();

  await until("the queue to empty", async () => !(await db.states()).pending, SOON);
  const jobs = await db.sql("SELECT DISTINCT state, attempts, crashes FROM d1q_jobs WHERE kind = 'fetch'");
  assert.deepEqual(jobs, [{ state: "succeeded", attempts: 1, crashes: 0 }]);
  for (let id = 1; id <= JOBS; id++) assert.equal(receiver.requestsTo(`/${id}`).length, 3);
});

testBoth("a cancel and a wake abort that job's signal, and no other", async (t) => {
  const { worker, db, receiver, load, untilStarts } = await startFleet(t);
  await load(JOBS);
  await worker.tick();
  await untilStarts(JOBS);
  const aborted = () => receiver.requests.filter((request) => request.aborted).map(({ path }) => path);

  await db.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 9");
  await worker.request("/wake");

  await until("an abort", () => aborted().length > 0, SOON);
  assert.deepEqual([aborted(), (await db.job(9)).state], [["/9"], "cancelled"]);
});

testBoth("runners are named for the database's region, and are made there", async (t) => {
  const { runners } = await placementsAfterWork(await startFleet(t, { region: "WEUR" }));

  for (const { name, locationHint } of runners) {
    assert.match(name, /\/weur\/\d+$/);
    assert.equal(locationHint, "weur");
  }
});

testBoth("with D1Q_JURISDICTION, the dispatcher and every runner are in that jurisdiction", async (t) => {
  const { placements } = await placementsAfterWork(await startFleet(t, { jurisdictions: true, vars: { D1Q_JURISDICTION: "eu" } }));

  assert.deepEqual(placements.filter(({ jurisdiction }) => jurisdiction !== "eu"), []);
});

testBoth("runners work with no version binding and no region, and are then given no hint", async (t) => {
  const fleet = await startFleet(t, { versionBinding: false });

  const { runners } = await placementsAfterWork(fleet);

  for (const { name, locationHint } of runners) {
    assert.match(name, /\/any\/\d+$/);
    assert.equal(locationHint, undefined);
  }
  assert.deepEqual(await fleet.db.values("SELECT DISTINCT source FROM d1q_runs"), ["runner"]);
});

testBoth("a version binding of another name is found by its shape, so a deploy counts against no job", async (t) => {
  const { worker, db, load, untilStarts, release } = await startFleet(t, { versionBinding: "RELEASE" });
  await load(1);
  await worker.tick();
  await untilStarts(1);

  await worker.deploy();
  await worker.tick();
  await untilStarts(2);
  release();

  await untilSucceeded(db, 1);
  assert.deepEqual(await db.sql("SELECT attempts, crashes FROM d1q_jobs"), [{ attempts: 1, crashes: 0 }]);
});
