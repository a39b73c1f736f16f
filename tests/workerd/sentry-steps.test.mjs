// The Sentry example of docs/frameworks.md, with its options for steps, and a job whose step throws.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Receiver } from "../../rig/receiver.ts";
import { bundle } from "./support/bundle.mjs";
import { namedBlock } from "./support/docs.mjs";
import { HOLD, ROOT, startWorker, until } from "./support/harness.mjs";

const PAGE = "docs/frameworks.md";
const DIR = join(ROOT, "target/sentry-steps");
const TRACES = { a: "a".repeat(32), b: "b".repeat(32), c: "c".repeat(32) };
/** The request that starts the run under `wake`. No job's error belongs in its trace. */
const WAKER = "f".repeat(32);

/** The first step makes the engine start the second from a commit that the jobs share. */
const CHARGE = `async function charge({ order }, { env, step }) {
  await step.do("quote", () => 1);
  await step.do("charge", async () => {
    try {
      await (await fetch(env.BANK_URL)).text();
      throw new Error(\`the card for \${order} was declined\`);
    } catch (error) {
      if (env.CAPTURES) Sentry.captureException(error);
      throw error;
    }
  });
}`;

function buildWorker() {
  const changes = [
    [/^function charge.*?^}/ms, CHARGE],
    [/^const options = .*/m, 'import { options } from "./sentry-options.ts";'],
    [/async fetch\(request, env\) \{/, 'async fetch(request, env, ctx) { if (request.method === "PUT") return queue.wake(env, ctx), new Response();'],
  ];
  let code = namedBlock(PAGE, "sentry.ts");
  for (const [pattern, replacement] of changes) {
    assert.match(code, pattern);
    code = code.replace(pattern, () => replacement);
  }
  mkdirSync(DIR, { recursive: true });
  writeFileSync(join(DIR, "sentry.ts"), code);
  writeFileSync(join(DIR, "sentry-options.ts"), namedBlock(PAGE, "sentry-options.ts"));
  return bundle("sentry-steps", { entryPoints: [join(DIR, "sentry.ts")] });
}

const buildDir = buildWorker();
const inTrace = (trace) => ({ "sentry-trace": `${trace}-${"1".repeat(16)}-1` });

/** Runs a job for each trace, with all their steps at work at once, and gives the events that Sentry gets. */
async function failTogether(t, where, { count, vars }) {
  const [sentry, bank] = [await Receiver.start(), await Receiver.start(() => HOLD)];
  t.after(() => [sentry, bank].forEach((receiver) => receiver.stop()));
  const { worker } = await startWorker(t, {
    buildDir,
    runners: where === "on a runner" ? "D1qRunner" : undefined,
    vars: { SENTRY_DSN: sentry.url("/1").replace("//", "//key@"), BANK_URL: bank.url("/"), D1Q_BACKOFF_MS: "600000", ...vars },
  });
  for (const [order, trace] of Object.entries(TRACES)) await worker.request("/", { method: "POST", headers: inTrace(trace), body: order });

  const run = where === "in a wake" ? worker.request("/", { method: "PUT", headers: inTrace(WAKER) }) : worker.tick();
  await bank.received("/", 3);
  for (const request of bank.requests.toReversed()) request.reply();
  assert.equal((await run).error, undefined);

  // An envelope is lines of JSON.
  const lines = () => sentry.requests.flatMap(({ body = "" }) => body.split("\n").filter(Boolean));
  const events = () => lines().map((line) => JSON.parse(line)).filter((item) => item.level === "error");
  await until(`${count} events`, () => events().length >= count);
  return events();
}

const orderIn = (text) => /the card for (\w+) was declined/.exec(text)[1];
const tracesOf = (events, textOf) => events.map((event) => [orderIn(textOf(event)), event.contexts.trace.trace_id]).sort();

for (const where of ["in a tick", "in a wake", "on a runner"]) {
  test(`${where}, what the steps of several jobs throw reaches Sentry, each in its own job's trace`, async (t) => {
    const events = await failTogether(t, where, { count: 3 });

    assert.deepEqual(tracesOf(events, ({ message }) => message), Object.entries(TRACES));
    for (const { message } of events) assert.match(JSON.parse(message).stack, /\bat /);
  });
}

test("in a wake, an exception that a step's work captures itself is in its job's trace", async (t) => {
  const events = await failTogether(t, "in a wake", { count: 6, vars: { CAPTURES: "yes" } });

  const captured = events.filter(({ logger }) => logger !== "console");
  assert.deepEqual(tracesOf(captured, ({ exception }) => exception.values[0].value), Object.entries(TRACES));
});
