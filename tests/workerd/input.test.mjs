import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HOLD, ROOT, startWorker } from "./support/harness.mjs";

test("a JSON string that holds JSON is refused as a payload, by name", async (t) => {
  const { db } = await startWorker(t);

  await assert.rejects(db.enqueue({ kind: "sleep", payload: JSON.stringify('{"ms": 1}') }), /CHECK.*payload/);
});

test("the number 42 and the text '42' never make two jobs", async (t) => {
  const { db } = await startWorker(t);
  const insert = "INSERT INTO d1q_jobs (kind, idempotency_key) VALUES ('sleep', ?) ON CONFLICT (idempotency_key) DO NOTHING";

  await db.sql(insert, 42).catch((error) => assert.match(error.message, /idempotency_key/));
  await db.sql(insert, "42");

  assert.equal(await db.count("d1q_jobs"), 1);
});

test("an sql job binds 42 as D1 binds it", async (t) => {
  const { worker, db } = await startWorker(t);
  const sql = "INSERT INTO seen VALUES (typeof(?1), ?1 / 5, ?1 || '')";
  await db.sql("CREATE TABLE seen (type, fifth, spelling)");
  await db.sql(sql, 42);
  await db.enqueue({ kind: "sql", payload: { statements: [{ sql, params: [42] }] } });

  await worker.drain();

  const [direct, throughJob] = await db.sql("SELECT * FROM seen ORDER BY rowid");
  assert.deepEqual(throughJob, direct);
});

test("an integer that cannot be bound exactly fails its job at once, by name", async (t) => {
  const { worker, db } = await startWorker(t);
  const payload = '{"statements": [{"sql": "SELECT ?", "params": [9007199254740993]}]}';
  const id = await db.enqueue({ kind: "sql", payload });

  await worker.drain();

  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts], ["failed", 1]);
  assert.match(job.error, /params|9007199254740993/);
});

test("a plan written as ' Paid' is the Paid plan", async (t) => {
  const { worker, db, receiver } = await startWorker(t);
  const moreThanFreeCanFetch = 60;
  const enqueue = () => db.enqueue({ kind: "http", payload: { url: receiver.url("/hook") } });
  await Promise.all(Array.from({ length: moreThanFreeCanFetch }, enqueue));

  await worker.tick({ D1Q_PLAN: " Paid" });

  assert.deepEqual(await db.states(), { succeeded: moreThanFreeCanFetch });
});

test("a lease given as a TOML number is read as that number", async (t) => {
  const { worker, db, receiver } = await startWorker(t);
  receiver.respond = () => HOLD;
  await db.enqueue({ kind: "http", payload: { url: receiver.url("/hook") } });

  const run = worker.tick({ D1Q_LEASE_MS: 600_000 });
  const request = await receiver.received("/hook");

  assert.equal(await db.value("SELECT round((lease_until / 1000 - unixepoch()) / 60.0) FROM d1q_claims"), 10);
  request.reply();
  assert.equal((await run).error, undefined);
});

test("a method in lower case is sent in upper case", async (t) => {
  const { worker, db, receiver } = await startWorker(t);
  for (const method of ["put", "patch"]) await db.enqueue({ kind: "http", payload: { url: receiver.url("/"), method } });

  await worker.drain();

  assert.deepEqual(receiver.requests.map(({ method }) => method).sort(), ["PATCH", "PUT"]);
});

test("a bad setting fails the tick by name, before any D1 call", async (t) => {
  const { worker } = await startWorker(t);

  const { error, calls } = await worker.tick({ D1Q_CONCURRENCY: "many" });

  assert.match(error, /D1Q_CONCURRENCY/);
  assert.equal(calls, 0);
});

// After one job is inserted, last_insert_rowid() is that job's id and no longer the order's.
test("no example in the README, docs or fixtures enqueues with last_insert_rowid()", () => {
  const filesIn = (dir) => readdirSync(join(ROOT, dir), { recursive: true }).map((name) => join(dir, name));
  const pages = ["README.md", ...filesIn("docs"), ...filesIn("fixtures")].filter((path) => /\.(md|sql)$/.test(path));

  for (const page of pages) {
    const text = readFileSync(join(ROOT, page), "utf8");
    const code = page.endsWith(".sql") ? text : (text.match(/```.*?```/gs) ?? []).join("\n");
    assert.doesNotMatch(code, /last_insert_rowid/, page);
  }
});
