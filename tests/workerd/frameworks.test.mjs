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

test("a snoozed job looks again after its delay, and spends no attempt", async (t) => {
  const [env, receiver] = [await localEnv(t), await startReceiver(t)];
  receiver.respond = (_, nth) => ({ status: nth <= 3 ? 404 : 200 });
  const queue = defineQueue()({ jobs: { ...(await import(example("snooze.ts"))) } });
  await queue.enqueue(env, "awaitExport", { url: receiver.url("/") }, { maxAttempts: 2 }).run();

  assert.equal((await drain(queue, env, { advance: "6m" })).continued, 2);
  const { continued, retried, succeeded } = await drain(queue, env);
  assert.deepEqual({ continued, retried, succeeded }, { continued: 1, retried: 0, succeeded: 1 });
});
