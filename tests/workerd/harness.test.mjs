// A fault that silently did nothing would let every test that uses it pass.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Response } from "miniflare";
import { snapshot, startWorker } from "./support/harness.mjs";

/** The probe's tick inserts 1, 2 and 3 in a call each, and throws the errors that it met. */
async function startProbe(t, options) {
  const started = await startWorker(t, { buildDir: "tests/workerd/support/probe", migrationsDir: null, ...options });
  await started.db.sql("CREATE TABLE calls (id INTEGER PRIMARY KEY AUTOINCREMENT, n INTEGER)");
  const committed = async () => (await started.db.sql("SELECT n FROM calls ORDER BY id")).map(({ n }) => n);
  return { ...started, committed };
}

for (const [fault, order] of Object.entries({ drop: [2, 3], lostReply: [1, 2, 3], lateCommit: [2, 1, 3] })) {
  test(`after a ${fault} on the first call, the caller has an error and D1 has ${order.join(", ")}`, async (t) => {
    const { worker, committed } = await startProbe(t);

    const { error, calls, faults } = await worker.tick({}, { faults: [{ fault, call: 1, error: "overloaded" }] });

    assert.deepEqual({ error, calls, faults }, { error: "Error: overloaded", calls: 3, faults: 1 });
    assert.deepEqual(await committed(), order);
  });
}

test("a killed invocation commits its last call and makes no other", async (t) => {
  const { worker, committed } = await startProbe(t);

  const { killed, error } = await worker.tick({}, { faults: [{ fault: "kill", call: 2 }] });

  assert.deepEqual([killed, error, await committed()], [true, undefined, [1, 2]]);
});

test("a stalled invocation is overtaken by a later one, and goes on when resumed", async (t) => {
  const { worker, committed } = await startProbe(t);
  const stalled = worker.tick({}, { faults: [{ fault: "stall", sql: "(2)" }] });
  await worker.untilStalled();

  await worker.tick();
  await worker.resume();
  await stalled;

  assert.deepEqual(await committed(), [1, 1, 2, 3, 2, 3]);
});

test("a restore rewinds rows and ids", async (t) => {
  const { worker, db } = await startProbe(t);
  await worker.tick();
  const restore = await snapshot(db);
  await worker.tick();

  await restore();

  assert.equal(await db.count("calls"), 3);
  assert.equal(await db.value("INSERT INTO calls (n) VALUES (0) RETURNING id"), 4);
});

test("a request reaches its service binding, and a session on a second database", async (t) => {
  const services = { GREETER: () => new Response("hello") };
  const { worker } = await startProbe(t, { databases: ["DB", "OTHER"], services });

  const { body, calls, sessions } = await worker.request("/");

  const { greeting, bookmark } = JSON.parse(body);
  assert.deepEqual([greeting, typeof bookmark, calls, sessions], ["hello", "string", 1, ["first-primary"]]);
});

const TOO_MANY_CALLS = "Too many API requests by single Worker invocation.";
const TOO_MANY_FETCHES = "Too many subrequests.";

async function startSpender(t, plan, options) {
  const started = await startWorker(t, {
    buildDir: "tests/workerd/support/spender",
    migrationsDir: null,
    runners: "D1qRunner",
    resources: { kvNamespaces: ["KV"], r2Buckets: ["R2"] },
    vars: { D1Q_PLAN: plan },
    mayBeRefused: true,
    ...options,
  });
  const spend = async (order) => {
    const body = JSON.stringify({ url: started.receiver.url(), ...order });
    const answer = await started.worker.request("/", { method: "POST", body });
    return { ...answer, body: JSON.parse(answer.body) };
  };
  return { ...started, spend };
}

test("on Free, D1, KV, R2 and objects share 1,000 calls, fetches have 50, and the next invocation starts afresh", async (t) => {
  const { spend } = await startSpender(t, "free");

  const { body, refusals } = await spend({ counts: { query: 960, importedQuery: 10, kv: 10, r2: 10, stub: 13, fetch: 52 } });

  assert.deepEqual(body, { [TOO_MANY_CALLS]: 3, [TOO_MANY_FETCHES]: 2 });
  assert.deepEqual(refusals, [TOO_MANY_CALLS, TOO_MANY_FETCHES]);
  assert.deepEqual((await spend({ counts: { query: 1, fetch: 50 } })).refusals, []);
});

test("on Paid, D1 has its 1,000 calls to itself, and there are more fetches", async (t) => {
  const { spend } = await startSpender(t, "paid");

  const { body, fetches } = await spend({ counts: { kv: 10, query: 1001, r2: 10, fetch: 60 } });

  assert.deepEqual([body, fetches], [{ [TOO_MANY_CALLS]: 1 }, 60]);
});

test("a seventh connection is queued", async (t) => {
  const { spend, receiver } = await startSpender(t, "paid");
  receiver.respond = () => sleep(200, {});

  const { body, queued } = await spend({ counts: { fetch: 10 } });

  assert.deepEqual([body, queued, receiver.mostOpen, receiver.requests.length], [{}, 4, 6, 10]);
});

test("a Durable Object has limits of its own, and its refusal fails a test that did not ask for one", async (t) => {
  const hooks = [];
  const { spend } = await startSpender({ passed: true, after: (hook) => hooks.push(hook) }, "free", { mayBeRefused: false });
  t.after(() => assert.rejects(Promise.all(hooks.map((hook) => hook())), /would have refused/));

  const { body, refusals } = await spend({ object: "greedy", counts: { fetch: 51 } });

  assert.deepEqual([body, refusals], [{ [TOO_MANY_FETCHES]: 1 }, []]);
});

test("a frozen clock shows CPU time only after I/O, and too much of it is a refusal", async (t) => {
  const { spend } = await startSpender(t, "paid", { frozenClock: true });

  const { body, cpuMs, refusals } = await spend({ burnMs: 20_000 });

  const [afterComputing, afterTimer, afterIo] = body;
  assert.deepEqual([afterComputing, afterTimer, afterIo >= 20_000, cpuMs, refusals], [0, 5, true, 20_000, []]);
  assert.deepEqual((await spend({ burnMs: 31_000 })).refusals, ["Worker exceeded CPU time limit."]);
});
