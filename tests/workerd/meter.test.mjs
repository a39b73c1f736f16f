// What the meter sees of handlers that declare nothing, under the rig's limits.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Response } from "miniflare";
import { insertJobs } from "../../rig/jobs.ts";
import { bundle } from "./support/bundle.mjs";
import { HOLD, startWorker, until } from "./support/harness.mjs";

const SUPPORT = join(import.meta.dirname, "support");
const RUST_APP = "tests/workerd/app/build";

const bundleText = (name, contents) => bundle(name, { stdin: { contents, resolveDir: SUPPORT } });
const APP = bundle("metered", { entryPoints: [join(SUPPORT, "metered-app.js")] });
const WITH_SENTRY = `
  import * as Sentry from "@sentry/cloudflare";
  import app from "./metered-app.js";
  export { Greeter } from "./metered-app.js";
  export default Sentry.withSentry((env) => ({ dsn: env.SENTRY_DSN, tracesSampleRate: 1 }), app);`;
/** It imports d1q only once Sentry has wrapped `fetch` and the bindings. */
const AFTER_SENTRY = `
  import * as Sentry from "@sentry/cloudflare";
  export default Sentry.withSentry((env) => ({ dsn: env.SENTRY_DSN, tracesSampleRate: 1 }), {
    async scheduled(event, env) {
      Object.values(env);
      await (await import("./metered-app.js")).default.scheduled(event, env);
    },
  });`;

/** The calls and fetches of one job of each kind on Paid, where other services count with fetches. */
const USAGE = {
  d1: [5, 0],
  session: [5, 0],
  imported: [11, 0],
  captured: [1, 2],
  drizzle: [2, 0],
  kv: [0, 5],
  r2: [0, 4],
  stub: [0, 2],
  service: [0, 1],
  producer: [0, 1],
  unawaited: [3, 0],
  enqueuing: [2, 0],
  wrapped: [1, 0],
  batched: [2, 0],
  stepping: [1, 2],
  quickStep: [0, 0],
  hook: [0, 1],
  http: [0, 1],
};

async function start(t, { hasObjects = true, ...options } = {}) {
  const durableObjects = hasObjects ? { GREETERS: { className: "Greeter", useSQLite: true } } : {};
  const resources = { kvNamespaces: ["KV"], r2Buckets: ["R2"], queueProducers: ["QUEUE"], durableObjects };
  const services = { SERVICE: () => new Response("served") };
  const started = await startWorker(t, { buildDir: APP, resources, services, ...options });
  const { worker, db, receiver } = started;
  const enqueue = (kind, payload, columns) => db.enqueue({ kind, payload: { url: receiver.url(), ...payload }, ...columns });
  const resultOf = async (kind, payload) => {
    const id = await enqueue(kind, payload);
    await worker.drain();
    const { state, error, result } = await db.job(id);
    assert.deepEqual([state, error], ["succeeded", null]);
    return JSON.parse(result);
  };
  return { ...started, enqueue, resultOf };
}

/** The totals of `kinds`, over all runs, once each has shown in the log. */
async function usageOf(worker, kinds) {
  const counts = async (kind) => (await worker.events("run")).flatMap((run) => run.kinds?.[kind] ?? []);
  const usage = {};
  for (const kind of kinds) {
    await until(`a run to log ${kind}`, async () => (await counts(kind)).length);
    const all = await counts(kind);
    usage[kind] = ["calls", "fetches"].map((name) => all.reduce((sum, run) => sum + run[name], 0));
  }
  return usage;
}

async function assertUsage({ worker, db, enqueue }, expected, vars) {
  for (const kind of Object.keys(expected)) await enqueue(kind, {}, { max_attempts: 1 });
  await worker.drain(vars);
  assert.deepEqual(await db.sql("SELECT kind, error FROM d1q_jobs WHERE error IS NOT NULL"), []);
  assert.deepEqual(await usageOf(worker, Object.keys(expected)), expected);
}

for (const runners of [undefined, "D1qRunner"]) {
  test(`${runners ? "on a runner" : "in a tick"}, each request counts once, for the job that made it`, async (t) => {
    await assertUsage(await start(t, { runners }), USAGE);
  });

  test(`${runners ? "on a runner" : "in a tick"}, a Rust handler's requests count once`, async (t) => {
    const { worker, db, enqueue } = await start(t, { buildDir: RUST_APP, hasObjects: false, runners });
    await enqueue("spend", { queries: 3, reads: 2, fetches: 4, at_once: 9 });
    await enqueue("http");

    await worker.tick();

    assert.deepEqual(await usageOf(worker, ["spend", "http"]), { spend: [3, 15], http: [0, 1] });
    assert.deepEqual(await db.states(), { succeeded: 2 });
  });
}

for (const [order, source, hasObjects] of [["before", WITH_SENTRY, true], ["after", AFTER_SENTRY, false]]) {
  test(`each request counts once if d1q wraps it ${order} Sentry does`, async (t) => {
    const started = await start(t, { buildDir: bundleText(`metered-${order}-sentry`, source), hasObjects });
    const expected = Object.entries(USAGE).filter(([kind]) => hasObjects || kind !== "stub");

    await assertUsage(started, Object.fromEntries(expected), { SENTRY_DSN: started.receiver.url("/1").replace("//", "//key@") });
  });
}

test("each request counts once beside a second copy of d1q", async (t) => {
  const other = bundleText("metered-copy", `export { default } from "./metered-app.js";`);
  const both = `
    import other from ${JSON.stringify(join(other, "index.js"))};
    import app from "./metered-app.js";
    export { Greeter } from "./metered-app.js";
    export default { scheduled: (event, env) => (env.OTHER ? other : app).scheduled(event, env) };`;
  const started = await start(t, { buildDir: bundleText("metered-twice", both) });

  await assertUsage(started, USAGE, { OTHER: "1" });
  started.worker.logs.length = 0;
  await assertUsage(started, USAGE);
});

for (const [language, options, kind, payload] of [
  ["TypeScript", {}, "wide", { fetches: 12 }],
  ["Rust", { buildDir: RUST_APP, hasObjects: false }, "spend", { at_once: 12 }],
]) {
  test(`parallel fetches in ${language} leave a connection for the run`, async (t) => {
    const { worker, db, receiver, enqueue } = await start(t, options);
    receiver.respond = () => sleep(100, {});
    await enqueue(kind, payload);

    const { queued } = await worker.tick();

    assert.deepEqual([await db.states(), receiver.requests.length, queued], [{ succeeded: 1 }, 12, 0]);
    assert.ok(receiver.mostOpen > 1 && receiver.mostOpen < 6, `${receiver.mostOpen} were open at once`);
  });

  test(`a request of the application's is left alone while a handler in ${language} has every connection`, async (t) => {
    const { worker, receiver, enqueue } = await start(t, options);
    receiver.respond = ({ path }) => (path === "/own" ? {} : HOLD);
    await enqueue(kind, payload);
    const tick = worker.tick();
    await until("the handler's fetches", () => receiver.requests.length > 1);

    const { status } = await worker.request(language === "Rust" ? "/once" : `/?url=${receiver.url("/own")}`);

    receiver.respond = () => ({});
    receiver.requests.filter(({ path }) => path !== "/own").forEach(({ reply }) => reply());
    await tick;
    assert.deepEqual([status, await usageOf(worker, [kind])], [200, { [kind]: [0, 12] }]);
  });
}

test("the fetches of onFailure are held back too", async (t) => {
  const { worker, receiver, enqueue } = await start(t);
  receiver.respond = () => sleep(100, {});
  await enqueue("failing");

  await worker.drain();

  assert.deepEqual([receiver.requests.length, receiver.mostOpen < 6], [12, true]);
});

test("a held fetch goes to the URL that it was given, though that has since changed", async (t) => {
  const { receiver, resultOf } = await start(t);

  await resultOf("wide", { fetches: 12 });

  assert.equal(new Set(receiver.requests.map(({ path }) => path)).size, 12);
});

test("a held fetch rejects as soon as its signal aborts, and is never sent", async (t) => {
  const { receiver, resultOf } = await start(t);
  receiver.respond = () => sleep(400, {});

  assert.deepEqual(await resultOf("impatient"), { error: "TimeoutError", answered: 0 });
  assert.deepEqual(receiver.requestsTo("/never"), []);
});

test("parallel batches do not wait for each other's second connection", async (t) => {
  assert.equal(await (await start(t)).resultOf("manyQueries"), 30);
});

test("a greedy handler is refused by d1q, and not by Cloudflare", async (t) => {
  const { worker, db, enqueue } = await start(t);
  const id = await enqueue("greedy", {}, { max_attempts: 1 });

  await worker.drain();

  assert.match((await db.job(id)).error, /940/);
});

test("a step that waits for something unseen counts as a call, and a quick one as nothing", async (t) => {
  const { worker, db } = await start(t, { vars: { D1Q_DATABASE_SHARE: "1" } });
  const finishedOf = async (kind) => {
    await db.sql("DELETE FROM d1q_jobs");
    await db.sql(insertJobs(1100, { kind: `'${kind}'` }));
    await worker.tick();
    return (await db.states()).succeeded;
  };

  assert.equal(await finishedOf("quickStep"), 1100);
  assert.ok((await finishedOf("slowStep")) < 1000);
});

test("the importable env and the methods look as they did, inside a handler and outside", async (t) => {
  const { worker, resultOf } = await start(t);

  const inside = await resultOf("looking");

  const { keys, names } = JSON.parse((await worker.request("/")).body);
  assert.deepEqual([inside, names], [keys, ["prepare", "withSession"]]);
  assert.ok(keys.includes("LEFT_BY_A_JOB") && !keys.some((key) => key.startsWith("Symbol")));
});

test("a job that starts when a connection comes free is not in the async context of the job that freed it", async (t) => {
  const { worker, db, receiver, enqueue } = await start(t, { vars: { D1Q_CONCURRENCY: "20" } });
  receiver.respond = () => sleep(10, {});
  for (let n = 0; n < 20; n++) await enqueue("traced");

  await worker.drain();

  assert.deepEqual(await db.values("SELECT DISTINCT result FROM d1q_jobs"), ["null"]);
});
