// A fault that silently did nothing would let every test that uses it pass.
import assert from "node:assert/strict";
import { test } from "node:test";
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
