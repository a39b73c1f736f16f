// Jobs with steps, as a user's own tests run them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { defineQueue, done, fail, job, sql, unknown } from "d1q";
import { drain, runHandler } from "d1q/testing";
import { localEnv } from "./support/local-env.mjs";

const queue = defineQueue()({
  jobs: {
    square: job({ run: ({ n }) => done({ result: n * n }) }),
    given: job({ run: (_, { env, step }) => env.run(step) }),
    publish: job({
      async run({ timeout }, { step }) {
        const tries = await step.do("flaky", { backoff: "1h" }, ({ attempt }) => (attempt < 3 ? Promise.reject(new Error("no")) : attempt));
        const square = await step.call("square", { kind: "square", payload: { n: tries } });
        await step.sleep("embargo", "1d");
        const approval = await step.waitForEvent("approval", { timeout });
        await step.do("save", () => done({ effects: [sql`SELECT ${square}`] }));
        return done({ result: [square, approval?.payload ?? "timed out"] });
      },
    }),
  },
});
const children = { square: ({ n }) => n * 100 };
const run = (run, context) => runHandler(queue, "given", {}, { env: { run }, ...context });

test("runHandler runs steps with no database, and gives them their events and children's results", async () => {
  const { type, result, steps } = await runHandler(queue, "publish", {}, { children, events: [{ type: "approval", payload: "ada" }] });

  assert.deepEqual([type, result], ["done", [300, "ada"]]);
  assert.deepEqual(steps, [
    { name: "flaky", attempts: 3, value: 3, effects: [], enqueue: [] },
    { name: "square", attempts: 1, value: 300, effects: [], enqueue: [{ kind: "square", payload: { n: 3 } }] },
    { name: "embargo", attempts: 0, effects: [], enqueue: [] },
    { name: "approval", attempts: 0, value: "ada", effects: [], enqueue: [] },
    { name: "save", attempts: 1, effects: [{ sql: "SELECT ?", params: [300] }], enqueue: [] },
  ]);
});

test("in runHandler a wait with no event times out, and one that never could is an error by name", async () => {
  const broken = { square: () => assert.fail("down") };

  assert.deepEqual((await runHandler(queue, "publish", { timeout: "7d" }, { children })).result, [300, "timed out"]);
  assert.match((await runHandler(queue, "publish", {}, { children })).error, /^step "approval": it would wait for ever/);
  assert.match((await runHandler(queue, "publish", {})).error, /^step "square": it would wait for ever/);
  assert.match((await runHandler(queue, "publish", {}, { children: broken })).error, /^step "square": its child failed: .*down/);
  assert.deepEqual(await run((step) => step.do("pay", () => unknown("maybe"))), { type: "unknown", error: 'step "pay": maybe' });
});

test("in runHandler no sleep overtakes work, and the shorter of two wins", async () => {
  const slowly = () => new Promise((resolve) => setTimeout(resolve, 30, "work"));
  const race = async (...steps) => done({ result: await Promise.race(steps) });
  const inAMinute = new Date(Date.now() + 60_000);

  const first = await run((step) => race(step.sleep("a", 1), step.do("b", slowly)));
  const second = await run((step) => race(step.sleep("a", "1h"), step.sleepUntil("b", inAMinute).then(() => "minute")));

  assert.deepEqual([first.result, second.result], ["work", "minute"]);
});

test("a time that is computed from the clock may have run out, as it has in a replay", async () => {
  const left = -444;
  const { type, error, steps } = await run(
    async (step) => {
      await step.sleep("sleep", left);
      await step.waitForEvent("event", { timeout: left });
      await step.do("work", { timeout: left }, () => {});
      await step.call("child", { kind: "square", payload: { n: 1 }, delay: left, expiresIn: left, timeout: left });
    },
    { children },
  );

  assert.deepEqual([type, error, steps?.length], ["done", undefined, 4]);
});

test("in runHandler a child may answer with an outcome, as its handler does", async () => {
  const call = (square) => run(async (step) => done({ result: await step.call("c", { kind: "square" }) }), { children: { square } });

  assert.equal((await call(() => done({ result: 4 }))).result, 4);
  assert.equal((await call(() => fail("negative"))).error, 'step "c": its child failed: negative');
  assert.equal((await call(() => { throw fail("thrown"); })).error, 'step "c": its child failed: thrown');
});

test("drain skips sleeps and backoffs, stops at a wait for an event, and lets it time out when told to", async (t) => {
  const env = await localEnv(t);
  const jobs = [];
  for (const timeout of ["7d", "7d", undefined]) jobs.push(await queue.add(env, "publish", { timeout }));
  const results = () => Promise.all(jobs.map(async (job) => (await queue.get(env, job)).result?.[1]));

  await drain(queue, env);
  await env.DB.batch([1, 2].map((payload) => queue.sendEvent(env, jobs[0], "approval", payload, { idempotencyKey: "k" })));
  await drain(queue, env, { advance: "6d" });
  assert.deepEqual(await results(), [1, undefined, undefined]);
  await drain(queue, env, { advance: "2d" });

  assert.deepEqual(await results(), [1, "timed out", undefined]);
  assert.equal(await env.DB.prepare("SELECT count(*) AS n FROM d1q_events").first("n"), 1);
  assert.throws(() => queue.sendEvent(env, { id: 1 }, "approval"), /job\.key must be a string/);
});

test("runHandler replays after each step, and fails a handler whose replay differs", async () => {
  let passes = 0;
  const named = await run(async (step) => void (await step.do(`at ${++passes}`, () => 1)));
  const leaked = await run(async (step) => {
    let isPaid = false;
    await step.do("pay", () => void (isPaid = true));
    if (isPaid) await step.do("ship", () => {});
  });

  assert.match(named.error, /^step "at 1": the handler began it, and a replay did not/);
  assert.match(leaked.error, /^step "ship": the handler began it, and a replay did not/);
});

test("in Node too, a step inside a step is found however it is reached", async () => {
  const later = (work) => new Promise((resolve) => setTimeout(() => resolve(Promise.try(work)), 1));
  const { error } = await run((step) => step.do("outer", () => later(() => step.do("inner", () => 1))));

  assert.match(error, /^step "inner": it was begun inside another step/);
});

test("runHandler runs races and maps, and shows each step's branch and undo", async () => {
  const each = async (n, step) => {
    await step.do("hold", { undo: { kind: "square", payload: { n } } }, () => {});
    return step.race("ask", { person: (step) => step.waitForEvent("yes"), clock: (step) => step.sleep("limit", "2d") });
  };
  const { result, steps } = await run(async (step) => done({ result: await step.map("items", new Set([1, 2]), { key: String, concurrency: 1 }, each) }), { events: [{ type: "yes" }] });

  assert.deepEqual(result, [{ winner: "person", value: { payload: null } }, { winner: "clock" }]);
  assert.deepEqual(steps[0], { name: "hold", branch: '"items"/"1"', attempts: 1, effects: [], enqueue: [], undo: { kind: "square", payload: { n: 1 } } });
});

test("in runHandler no time passes while a branch awaits a mock", async () => {
  const read = async (step) => (await new Promise((resolve) => setTimeout(resolve, 5)), step.do("save", () => 1));
  const { result } = await run(async (step) => done({ result: await step.race("first", { read, clock: (step) => step.sleep("limit", "1h") }) }));

  assert.deepEqual(result, { winner: "read", value: 1 });
});
