// Runs the examples of docs/frameworks.md as they are written.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { defineQueue } from "d1q";
import { drain } from "d1q/testing";
import { bundle } from "./support/bundle.mjs";
import { ROOT, startWorker, until } from "./support/harness.mjs";
import { localEnv } from "./support/local-env.mjs";
import { startTraced } from "./support/traced.mjs";
import { Receiver } from "../../rig/receiver.ts";

/** Writes the example that begins `// name` to a file, and gives its path. */
function example(name) {
  const page = readFileSync(join(ROOT, "docs/frameworks.md"), "utf8");
  const path = join(ROOT, "target/frameworks", name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, page.split(`\`\`\`ts\n// ${name}\n`)[1].split("```")[0]);
  return path;
}

async function startReceiver(t) {
  const receiver = await Receiver.start();
  t.after(() => receiver.stop());
  return receiver;
}

/** An envelope is lines of JSON. */
const exceptionsAt = (sentry) =>
  sentry.requests
    .flatMap(({ body = "" }) => body.split("\n").filter(Boolean))
    .map((line) => JSON.parse(line))
    .filter((item) => item.exception);

const buildDir = bundle("sentry", { entryPoints: [example("sentry.ts")] });

for (const runners of [undefined, "D1qRunner"]) {
  const where = runners ? "on a runner" : "in a tick";

  test(`${where}, each exception reaches Sentry with its stack, in the trace of the request that enqueued its job`, async (t) => {
    const sentry = await startReceiver(t);
    const vars = { SENTRY_DSN: sentry.url("/1").replace("//", "//key@"), D1Q_BACKOFF_MS: "600000", D1Q_CONCURRENCY: "2" };
    const { worker, db } = await startWorker(t, { buildDir, runners, vars });
    const traces = { a: "a".repeat(32), b: "b".repeat(32), c: "c".repeat(32) };
    for (const [order, trace] of Object.entries(traces)) {
      const headers = { "sentry-trace": `${trace}-${"1".repeat(16)}-1` };
      assert.equal((await worker.request("/", { method: "POST", headers, body: order })).status, 202);
    }
    await db.batch([[`INSERT INTO d1q_jobs (kind, payload) VALUES ('charge', '{"order":"untraced"}')`]]);

    assert.equal((await worker.tick()).error, undefined);
    await until("four exceptions", () => exceptionsAt(sentry).length >= 4);

    const seen = {};
    for (const { exception, contexts, tags } of exceptionsAt(sentry)) {
      const [{ value, stacktrace }] = exception.values;
      assert.match(stacktrace.frames.at(-1).function, /\bcharge\b/);
      assert.equal(tags.kind, "charge");
      seen[/^the card for (\w+) was declined$/.exec(value)[1]] = contexts.trace.trace_id;
    }
    const { untraced, ...traced } = seen;
    assert.deepEqual(traced, traces);
    assert.ok(untraced && !Object.values(traces).includes(untraced));
    const [{ source, retried }] = await worker.events("run");
    assert.deepEqual([source === "runner", retried], [Boolean(runners), 4]);
  });
}

const TRACED = `
import { defineQueue, job } from "d1q";
import { around } from ${JSON.stringify(example("tracing.ts"))};

async function call({ url }, { env }) {
  await (await fetch(url)).text();
  await env.DB.prepare("SELECT 1").run();
}
function refuse() {
  throw new Error("refused");
}
const queue = defineQueue()({ around, jobs: { call: job({ run: call }), refuse: job({ run: refuse }) } });

export const D1qRunner = queue.runner();
export default { scheduled: queue.scheduled };`;

const tracedDir = bundle("tracing", { stdin: { contents: TRACED, resolveDir: ROOT } });

for (const runners of [undefined, "D1qRunner"]) {
  test(`${runners ? "on a runner" : "in a tick"}, each attempt gets a span of Workers' own, which holds its fetch and its query`, async (t) => {
    const receiver = await startReceiver(t);
    const { db, tick, spans } = await startTraced(t, { buildDir: tracedDir, runners, vars: { D1Q_PLAN: "paid", D1Q_BACKOFF_MS: "20" } });
    const insert = "INSERT INTO d1q_jobs (kind, payload, max_attempts) VALUES ('call', ?1, 2), ('call', ?1, 2), ('refuse', '{}', 2)";
    await db.prepare(insert).bind(JSON.stringify({ url: receiver.url("/") })).run();

    await until("the jobs to end", async () => {
      assert.equal((await tick()).outcome, "ok");
      return !(await db.prepare("SELECT 1 FROM d1q_jobs WHERE state = 'pending'").first());
    });
    const ofAttempts = (all) => all.filter(({ name, isClosed }) => isClosed && ["call", "refuse"].includes(name));
    await until("four spans to close", async () => ofAttempts(await spans()).length >= 4);

    const all = await spans();
    const trees = ofAttempts(all).map(({ id, name }) => [name, ...all.filter(({ parent }) => parent === id).map(({ name }) => name)]);
    assert.deepEqual(trees.sort(), [["call", "fetch", "d1_run"], ["call", "fetch", "d1_run"], ["refuse"], ["refuse"]]);
    const jobs = await db.prepare("SELECT state, error GLOB '*refused*' FROM d1q_jobs ORDER BY id").raw();
    assert.deepEqual(jobs, [["succeeded", null], ["succeeded", null], ["failed", 1]]);
    assert.equal(await db.prepare("SELECT max(source = 'runner') AS used FROM d1q_runs").first("used"), runners ? 1 : 0);
  });
}

test("a snoozed job looks again after its delay, and spends no attempt", async (t) => {
  const [env, receiver] = [await localEnv(t), await startReceiver(t)];
  receiver.respond = (_, nth) => ({ status: nth <= 3 ? 404 : 200 });
  const queue = defineQueue()({ jobs: { ...(await import(example("snooze.ts"))) } });
  await queue.enqueue(env, "awaitExport", { url: receiver.url("/") }, { maxAttempts: 2 }).run();

  assert.equal((await drain(queue, env, { advance: "6m" })).continued, 2);
  const { continued, retried, succeeded } = await drain(queue, env);
  assert.deepEqual({ continued, retried, succeeded }, { continued: 1, retried: 0, succeeded: 1 });
});
