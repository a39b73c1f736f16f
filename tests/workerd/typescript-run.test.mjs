import assert from "node:assert/strict";
import { test } from "node:test";
import { HOLD, startWorker, until } from "./support/harness.mjs";
import { TYPESCRIPT_APP } from "./support/languages.mjs";

const start = (t) => startWorker(t, { buildDir: TYPESCRIPT_APP });

test("a kind with wake: false is left to a tick", async (t) => {
  const { worker, db } = await start(t);
  const id = await db.enqueue({ kind: "unhurried" });

  await worker.request("/wake");

  assert.deepEqual([await db.states(), (await db.job(id)).state], [{ pending: 1, succeeded: 1 }, "pending"]);
  await worker.tick();
  assert.deepEqual(await db.states(), { succeeded: 2 });
});

test("a handler that ignores its signal keeps its line until it returns", async (t) => {
  const { worker, db, receiver } = await start(t);
  receiver.respond = ({ path }) => (path === "/deaf" ? HOLD : {});
  const [deaf, aborted, next] = ["/deaf", "/aborted", "/next"].map((path) => receiver.url(path));
  await db.enqueue({ kind: "deaf", payload: { url: deaf, aborted }, serial_key: "line", max_attempts: 1 });
  await db.enqueue({ kind: "http", payload: { url: next }, serial_key: "line" });

  const tick = worker.tick();
  await receiver.received("/aborted");
  await worker.tick();

  assert.deepEqual([await db.states(), receiver.requestsTo("/next")], [{ pending: 2 }, []]);
  (await receiver.received("/deaf")).reply();
  await tick;
  await worker.drain();
  assert.deepEqual(await db.states(), { unknown: 1, succeeded: 1 });
});

test("a burst of wakes in one request shares runs, and the last one's job is found", async (t) => {
  const { worker, db } = await start(t);

  await worker.request("/burst?n=200");

  assert.deepEqual(await db.states(), { succeeded: 1 });
  assert.ok((await db.count("d1q_runs")) <= 3);
});

test("wakes from many requests share runs, and every one's job is found", async (t) => {
  const { worker, db } = await start(t);

  const replies = await Promise.all(Array.from({ length: 60 }, () => worker.request("/wake")));

  assert.deepEqual(replies.filter(({ error }) => error), []);
  await until("every job to succeed", async () => (await db.states()).succeeded === 60);
  const runs = await db.count("d1q_runs");
  assert.ok(runs <= 30, `${runs} runs`);
});

test("with default options, handlers that wait for nothing do not spend a Paid tick's 1,000 calls", async (t) => {
  const { worker, db } = await startWorker(t, { buildDir: TYPESCRIPT_APP, vars: { D1Q_PLAN: "paid" } });
  await db.sql("INSERT INTO d1q_jobs (kind) SELECT 'echo' FROM json_each(?)", JSON.stringify(Array(1500)));

  await worker.tick();

  assert.deepEqual(await db.states(), { succeeded: 1500 });
});
