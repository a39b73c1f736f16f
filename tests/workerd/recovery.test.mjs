// After an invocation is terminated or traps, the next one gets a working engine.
import assert from "node:assert/strict";
import { join } from "node:path";
import { afterEach, beforeEach, mock, test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { defineQueue, job, sql } from "d1q";
import { endMicrotasks, importWorker, memories, spin, terminate } from "./support/terminable.mjs";

const ROOT = join(import.meta.dirname, "../..");
const TOKEN = "a-token-that-is-long-enough-for-the-admin-routes";

beforeEach((t) => ["log", "error"].forEach((level) => t.mock.method(console, level, () => {})));
// Cloudflare cancels the timers of an invocation that has died. Here they would keep Node running.
const timers = mock.method(globalThis, "setTimeout");
afterEach(() => timers.mock.calls.forEach(({ result }) => clearTimeout(result)));

/** An invocation's environment and context. Its D1 calls `onBatch`, and refuses everything. */
function invocation(onBatch = () => {}) {
  const statement = { bind: () => statement };
  const DB = {
    batches: 0,
    prepare: () => statement,
    withSession: () => DB,
    getBookmark: () => null,
    batch() {
      DB.batches++;
      onBatch();
      return Promise.reject(new Error("D1_ERROR: no such table: SQLITE_ERROR"));
    },
  };
  const background = [];
  return { env: { DB, D1Q_ADMIN_TOKEN: TOKEN }, ctx: { waitUntil: (work) => background.push(work) }, background };
}

/** Makes the call, waits for it and its background work, and gives the number of batches that it sent. */
async function batchesOf(call) {
  const given = invocation();
  await Promise.allSettled([call(given)]);
  await Promise.all(given.background);
  return given.env.DB.batches;
}

const request = (path) => new Request(`http://localhost${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });

let objects = 0;

/** A runner's Durable Object on `env`. `ask` gives its answer, and `stored.alarm` is when it wants to be woken. */
function runnerObject(D1qRunner, env) {
  const stored = {};
  const storage = {
    get: async (key) => stored[key],
    put: async (key, value) => void (stored[key] = value),
    getAlarm: async () => stored.alarm ?? null,
    setAlarm: async (at) => void (stored.alarm = at),
  };
  const dispatcher = { fetch: async () => Response.json("taken") };
  const D1Q_RUNNERS = { idFromName: (name) => name, get: () => dispatcher };
  const object = new D1qRunner({ id: `object ${++objects}`, storage }, { ...env, D1Q_RUNNERS });
  const tasks = { polls: true, ticks: false, checks: false };
  const order = { place: { region: null, number: 0 }, tasks, build: "", build_age_ms: 86_400_000, must_close: false };
  const body = JSON.stringify({ database: "DB", message: { order } });
  const ask = () => object.fetch(new Request("http://localhost/", { method: "POST", body }));
  const ring = () => (delete stored.alarm, object.alarm({ retryCount: 0 }));
  return { ask, ring, stored };
}

async function rustWorker(buildDir, paths) {
  const { default: Worker, D1qRunner } = await importWorker(join(ROOT, buildDir));
  const fetch = (path) => ({ env, ctx }) => new Worker(ctx, env).fetch(request(path));
  const tick = ({ env, ctx }) => new Worker(ctx, env).scheduled({ cron: "* * * * *", scheduledTime: 0 });
  const calls = { tick, ...Object.fromEntries(paths.map((path) => [path, fetch(path)])) };
  return { calls, fetch, D1qRunner };
}

const queue = defineQueue()({ db: (env) => env.DB, jobs: { idle: job({ run() {} }) } });
const standalone = await rustWorker("build", ["/api/jobs"]);
const app = await rustWorker("tests/workerd/app/build", ["/api/jobs", "/once", "/wake"]);
const npm = {
  D1qRunner: queue.runner(),
  calls: {
    tick: ({ env }) => queue.tick(env),
    admin: ({ env, ctx }) => queue.admin().fetch(request("/api/jobs"), env, ctx),
    once: ({ env }) => queue.once(env, { id: "id", statements: [sql`SELECT 1`] }),
    lookUp: ({ env }) => queue.lookUp(env, "id"),
    wake: ({ env, ctx }) => queue.wake(env, ctx),
  },
};
const SUBJECTS = { "the standalone Worker": standalone, "a Rust Worker": app, "the npm package": npm };

const FAULTS = {
  "is terminated inside the engine": (tick) => endMicrotasks(() => tick(invocation(spin)), terminate),
  "is terminated with the engine's microtask waiting": (tick) =>
    endMicrotasks(() => tick(invocation()), () => {}),
};

for (const [subject, { calls, D1qRunner }] of Object.entries(SUBJECTS)) {
  for (const [fault, cause] of Object.entries(FAULTS)) {
    test(`${subject} answers every kind of call after a tick ${fault}`, { timeout: 30_000 }, async () => {
      for (const [name, call] of Object.entries(calls)) {
        await batchesOf(calls.tick);
        const before = memories.length;
        cause(calls.tick);
        await turn();

        const batches = await Promise.all([batchesOf(call), batchesOf(calls.tick)]);

        assert.ok(Math.min(...batches) > 0, `${name} or the tick beside it did not reach D1`);
        assert.equal(memories.length - before, 1, `new instances for ${name}`);
      }
    });

    test(`${subject} has runners that go on after a tick ${fault}`, { timeout: 30_000 }, async () => {
      const [idle, busy] = [invocation().env, invocation().env];
      const [asleep, running] = [idle, busy].map((env) => runnerObject(D1qRunner, env));
      await Promise.all([asleep.ask(), running.ask()]);
      busy.DB.batch = () => new Promise(() => {});
      const cutOff = assert.rejects(running.ring(), /instance was replaced/);
      await turn();
      cause(calls.tick);
      await turn();

      await assert.rejects(asleep.ring(), /no such table|migration/);
      assert.equal((await running.ask()).status, 200);

      await cutOff;
      assert.ok(running.stored.alarm <= Date.now());
    });
  }

  test(`${subject} keeps its instance while healthy calls overlap`, async () => {
    await batchesOf(calls.tick);
    const before = memories.length;
    const running = [];
    for (let round = 0; round < 30; round++) {
      running.push(...Object.values(calls).map(batchesOf));
      await (round % 10 === 9 ? turn() : undefined);
    }
    await Promise.all(running);
    assert.equal(memories.length, before);
  });
}

test("a call that is repeated on a new instance does its work once", { timeout: 30_000 }, async () => {
  for (const [{ tick }, once] of [[app.calls, app.calls["/once"]], [npm.calls, npm.calls.once]]) {
    const usual = await batchesOf(once);
    endMicrotasks(() => tick(invocation()), () => {});
    await turn();
    assert.equal(await batchesOf(once), usual);
  }
});

test("a Rust Worker answers after a panic, and answers 500 to an error", { timeout: 30_000 }, async () => {
  const before = memories.length;
  void app.fetch("/panic")(invocation());
  await turn();

  assert.ok((await batchesOf(app.calls["/once"])) > 0);
  assert.equal(memories.length - before, 1);
  assert.equal((await app.fetch("/error")(invocation())).status, 500);
});

test("the npm package makes a statement on a new instance after a call is terminated or traps", async () => {
  const { env } = invocation();
  const trap = () => {
    throw new WebAssembly.RuntimeError("unreachable");
  };
  const faults = [
    () => terminate(() => queue.lookUp({ ...env, get D1Q_PLAN() { return spin(); } }, "id")),
    // Nothing catches what the console throws, so it leaves the wasm as a trap does.
    async () => {
      console.error.mock.mockImplementationOnce(trap);
      queue.wake(env, invocation().ctx);
      await turn();
    },
  ];
  for (const fault of faults) {
    await batchesOf(npm.calls.tick);
    const before = memories.length;
    await fault();

    assert.equal(queue.setSchedule(env, "daily", { kind: "idle", cron: "@daily" }), env.DB.prepare());
    assert.equal(memories.length - before, 1);
    assert.ok((await batchesOf(npm.calls.tick)) > 0);
  }
});

test("a tick finishes when the npm package is called from inside it", async () => {
  const given = invocation(() => queue.enqueue(given.env, "idle", {}));
  await assert.rejects(queue.tick(given.env), /no such table|migration/);
});
