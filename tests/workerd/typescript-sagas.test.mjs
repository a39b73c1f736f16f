// Steps as people write them: each case either works, or fails its job and says why.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { bundle } from "./support/bundle.mjs";
import { ROOT, startWorker, until } from "./support/harness.mjs";

const buildDir = bundle("sagas", { entryPoints: [`${ROOT}/tests/workerd/ts-app/sagas.js`], minify: true });

async function start(t) {
  const { worker, db, receiver } = await startWorker(t, { buildDir });
  const query = async (...statement) => (await db.batch([statement]))[0].results.map((row) => Object.values(row)[0]);
  receiver.respond = ({ path }) => setTimeout({ "/slow": 1500, "/turn": 200 }[path], { body: "answered" });
  const meta = (tenant) => JSON.stringify({ url: receiver.url(""), tenant });
  return {
    worker,
    query,
    paths: () => receiver.requests.map(({ path }) => path),
    add: (kind, payload = {}, key = kind) =>
      query("INSERT INTO d1q_jobs (kind, idempotency_key, payload, meta) VALUES (?, ?, ?, ?)", kind, key, JSON.stringify(payload), meta(key)),
    send: (key, type, payload) => query("INSERT INTO d1q_events (job_key, type, payload) VALUES (?, ?, ?)", key, type, JSON.stringify(payload)),
    end: async (key) => (await query("SELECT state || ': ' || coalesce(result, error, '') FROM d1q_jobs WHERE idempotency_key = ?", key))[0],
  };
}

test("work runs in the async context of its `do`, in each attempt and beside other jobs", async (t) => {
  const { worker, add, end } = await start(t);
  for (const tenant of ["red", "green"]) await add("context", {}, tenant);

  await worker.request("/");
  await worker.drain();

  for (const tenant of ["red", "green"]) assert.equal(await end(tenant), `succeeded: ["${tenant}","inner","own"]`);
});

test("a slip fails its job, and the error names the step and the cure", async (t) => {
  const { worker, add, end } = await start(t);
  const statements = { sql: "", effects: ".effects[0]", queue: "[0]", d1: ".write", result: "" };
  for (const which of [...Object.keys(statements), "data"]) await add("statement", { which }, which);
  for (const kind of ["nested", "apart", "overlapping", "unawaited", "outer", "outcome"]) await add(kind);

  await worker.drain();

  for (const [which, path] of Object.entries(statements))
    assert.equal(await end(which), `failed: step "write": its value${path} is a statement, which would be stored and never run: return done({ effects: [..] })`);
  assert.equal(await end("data"), 'succeeded: {"sql":"DELETE FROM d1q_jobs","params":[]}');
  assert.match(await end("nested"), /^failed: step "inner": it was begun inside another step/);
  for (const kind of ["apart", "overlapping"]) assert.match(await end(kind), /^failed: step "invoice": branches .* use step\.map$/);
  assert.match(await end("outer"), /^failed: step "ok": it was begun inside a branch/);
  assert.match(await end("outcome"), /^failed: step "items": its function has returned an outcome/);
  assert.equal(await end("unawaited"), 'failed: step "own" in "items"/"3": three');
});

test("what only looks like a slip works", async (t) => {
  const { worker, add, end } = await start(t);
  const results = { plainLoop: "[1,11,21,2,12,22]", mapped: "[400,10]", timer: '"timer"', request: '"answered"', until: "[true,true,true]" };
  for (const kind of Object.keys(results)) await add(kind);

  await worker.drain();

  for (const [kind, result] of Object.entries(results)) assert.equal(await end(kind), `succeeded: ${result}`);
});

test("an event stops a loop of steps, however the handler listens", async (t) => {
  const { worker, add, send, paths, end } = await start(t);
  for (const how of ["then", "async", "race"]) {
    const before = paths().length;
    await add("stoppable", { how }, how);
    const tick = worker.tick();
    await until("three turns", () => paths().length >= before + 3);
    await send(how, "stop", true);
    await tick;

    assert.equal(await end(how), "succeeded: true");
    assert.ok(paths().length - before < 9, how);
  }
});

test("a step's error has its cause in every replay, and Workflows' NonRetryableError is not retried", async (t) => {
  const { worker, add, end, paths } = await start(t);
  await add("cause");
  await add("nonRetryable");

  await worker.drain();

  assert.deepEqual(JSON.parse((await end("cause")).replace("succeeded: ", "")), [
    ["thrown", true, { name: "TypeError", message: "refused", status: 402, body: { code: "x" } }],
    ["failed", true, { name: "Error", message: '{"status":404}', status: 404 }],
  ]);
  assert.deepEqual([await end("nonRetryable"), paths()], ['failed: step "once": Renamed: no', ["/once"]]);
});

test("a wait passes over the events that its schema refuses, and gives what the schema gives", async (t) => {
  const { worker, add, send, end, query } = await start(t);
  await add("schema");
  for (const payload of ["seven", null, 7]) await send("schema", "answer", payload);

  await worker.drain();

  assert.equal(await end("schema"), "succeeded: 14");
  assert.deepEqual(await query("SELECT passed_over ->> 'answer' FROM d1q_events"), [...Array(2).fill("an event was passed over: not a number"), null]);
});

test("a race does not wait for a loser's work, whose signal aborts and whose undo comes after it", async (t) => {
  const { worker, add, end, paths } = await start(t);
  await add("slowLoser");

  await worker.drain();

  assert.deepEqual([await end("slowLoser"), paths()], ['succeeded: "clock"', ["/slow", "/after", "/stopped/true", "/undo/hold/1"]]);
});
