import assert from "node:assert/strict";
import { test } from "node:test";
import { bundle } from "./support/bundle.mjs";
import { ROOT, startWorker, until } from "./support/harness.mjs";

const buildDir = bundle("steps", { entryPoints: [`${ROOT}/tests/workerd/ts-app/steps.ts`], minify: true });

async function start(t, options) {
  const { worker, db } = await startWorker(t, { buildDir, ...options });
  const query = async (...statement) => (await db.batch([statement]))[0].results.map((row) => Object.values(row)[0]);
  await query("CREATE TABLE effects (n INTEGER UNIQUE)");
  return {
    worker,
    query,
    add: (kind) => query(`INSERT INTO d1q_jobs (kind, idempotency_key, payload) VALUES (?1, ?1, '{"n": 3}')`, kind),
    send: (key, type, payload = "1") => query("INSERT INTO d1q_events (job_key, type, payload) VALUES (?, ?, ?)", key, type, payload),
    ran: () => worker.logs.filter((line) => line.includes('"ran"')).map((line) => JSON.parse(line).what),
    end: async (key) => (await query("SELECT state || ': ' || coalesce(result, error, '') FROM d1q_jobs WHERE idempotency_key = ?", key))[0],
    /** Ends the job's sleeps, and runs it. */
    async skipSleep() {
      await query("UPDATE d1q_steps SET wakes_at = unixepoch() * 1000 WHERE sort = 'sleep' AND state = 'waiting'");
      await query("UPDATE d1q_jobs SET run_at = NULL");
      await worker.tick();
    },
  };
}

test("a handler sees each value in its stored form, in the first run as in a replay", async (t) => {
  const { worker, add, send, ran, end, query } = await start(t);
  await add("values");

  await until("the wait", async () => (await worker.tick(), (await query("SELECT 1 FROM d1q_steps WHERE name = 'go'")).length));
  await send("values", "go");
  await worker.tick();

  assert.ok(ran().length > 1);
  assert.deepEqual(new Set(ran()), new Set(["string undefined null"]));
  assert.match(await end("values"), /^succeeded: "step \\"set\\": .*value\.list must be JSON, not a Set"$/);
  assert.deepEqual(await query("SELECT n FROM effects"), [1]);
});

for (const runners of [undefined, "D1qRunner"]) {
  test(`${runners ? "on a runner" : "in a tick"}, waiting runs no finally but ends around, and a parent hears of its children`, async (t) => {
    const { worker, add, send, ran, end } = await start(t, { runners });
    await add("approval");
    await add("parent");

    await worker.tick();
    await until("the wait", () => ran().length);
    assert.deepEqual(ran(), ["around"]);
    await send("approval", "approval", '{"by": "ada"}');
    await worker.drain();

    assert.deepEqual([await end("approval"), ran()], ['succeeded: {"by":"ada"}', ["around", "finally", "around"]]);
    assert.equal(await end("parent"), 'succeeded: [9,"step \\"square\\": its child failed: negative"]');
  });
}

for (const kind of ["reminders", "remindersWithFinally", "oneWaitManyRaces"]) {
  test(`${kind}: an event that comes between two races goes to the second`, async (t) => {
    const { worker, add, send, end, skipSleep } = await start(t);
    await add(kind);
    await worker.tick();
    await skipSleep();

    await send(kind, "reply", "7");
    await worker.tick();
    await skipSleep();

    assert.equal(await end(kind), "succeeded: [1,7]");
  });
}

test("a wait that is awaited later does not put its job to sleep meanwhile", async (t) => {
  const { worker, add, send, ran, end } = await start(t);
  await add("awaitedLater");

  await worker.tick();
  assert.deepEqual(ran(), ["ask"]);
  await send("awaitedLater", "reply");
  await worker.tick();

  assert.equal(await end("awaitedLater"), "succeeded: 1");
});

for (const [kind, parts] of Object.entries({ ordered: "[300,1,150]", orderedAfterLoop: "[1,200]" })) {
  test(`${kind}: a replay gives parallel results in their first order, so a repeated name finds its own value`, async (t) => {
    const { worker, add, send, end } = await start(t);
    await add(kind);

    await worker.tick();
    await send(kind, "go");
    await worker.tick();

    assert.equal(await end(kind), `succeeded: ${parts}`);
  });
}

test("a step inside a step or a bad argument fails the job by name, and a step beside another does not", async (t) => {
  const { worker, add, ran, end } = await start(t);
  for (const kind of ["nested", "besideWork", "mistaken"]) await add(kind);

  await worker.tick();

  assert.match(await end("nested"), /^failed: step "inner": it was begun inside another step/);
  assert.match(await end("mistaken"), /^failed: step "pause": .*duration must be a duration/);
  assert.deepEqual([await end("besideWork"), ran()], ["succeeded: 2", []]);
});

test("work that the handler never awaited, or that goes on after it has failed, still commits", async (t) => {
  const { worker, add, ran, end, query } = await start(t);
  for (const kind of ["forgotten", "halfFailed"]) await add(kind);

  await worker.tick();

  assert.deepEqual([await end("forgotten"), await end("halfFailed"), ran()], ["succeeded: ", 'failed: step "bad": no', ["late"]]);
  assert.deepEqual(await query("SELECT name FROM d1q_steps WHERE state = 'succeeded' ORDER BY name"), ["good", "late"]);
});

test("steps that are begun as the handler returns still run, but a branch that has lost a race does not hold the job", async (t) => {
  const { worker, add, ran, end, query } = await start(t);
  const kinds = ["onlyCaught", "forEach", "outrun"];
  for (const kind of kinds) await add(kind);

  await worker.drain();

  assert.deepEqual(await Promise.all(kinds.map(end)), ["succeeded: ", "succeeded: ", "succeeded: 1"]);
  assert.deepEqual([ran(), await query("SELECT n FROM effects ORDER BY n")], [["caught"], [4, 9]]);
});

test("a step that was never awaited fails its job, however early it failed", async (t) => {
  const { worker, add, end } = await start(t);
  await add("failedUnseen");

  await worker.tick();

  assert.equal(await end("failedUnseen"), 'failed: step "bad": no');
});

test("a step's signal aborts at its own timeout, and it has its own attempts", async (t) => {
  const { worker, add, ran, end } = await start(t);
  await add("hung");

  await worker.drain();

  assert.deepEqual([await end("hung"), ran()], ['failed: step "hang": timed out after 100 ms', ["aborted 1", "aborted 2"]]);
});
