// The client writes what a queue and the crate write, and follows a job as they do.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { batch, defineQueue, job } from "d1q";
import { createClient } from "d1q/client";
import { forDrizzle } from "d1q/drizzle";
import { drizzle } from "drizzle-orm/d1";
import * as fc from "fast-check";
import { startWorker } from "./support/harness.mjs";
import { localEnv } from "./support/local-env.mjs";

const meta = () => ({ trace: "t", by: 1 });
const defaults = { code: { queue: "sms", priority: 3, maxAttempts: 2, expiresIn: "1h", maxWait: "1h" } };
const queue = defineQueue()({ meta, jobs: { code: batch({ ...defaults.code, size: 5, run() {} }), plain: job({ run() {} }) }, builtins: ["sleep"] });
const client = createClient({ meta, defaults });

/** As in app/src/samples.rs. */
const SAMPLES = [
  { kind: "sleep", payload: { ms: 0, text: 'é\n"🙂' } },
  { kind: "code", runAt: new Date("2040-01-01"), meta: { by: 2 }, idempotencyKey: "key" },
  { kind: "code", delay: "1h", queue: "mail", priority: -1, maxAttempts: 1, uniqueKey: "unique" },
  { kind: "sleep", expiresAt: new Date("2040-01-01"), timeout: "1h", serialKey: "line", debounceKey: "debounce" },
  { kind: "sleep", groupKey: "group", afterGroup: "other", despiteFailures: true },
];

/** Takes the jobs out of the table, with their times counted from the enqueue. */
async function takeRows(db) {
  const { results } = await db.prepare("SELECT * FROM d1q_jobs ORDER BY id").all();
  await db.prepare("DELETE FROM d1q_jobs").run();
  return results.map((row) => {
    const relative = (value) => (Math.abs(value - row.created_at) < 1e8 ? value - row.created_at : value);
    const columns = Object.fromEntries(Object.entries(row).map(([name, value]) => [name, typeof value === "number" ? relative(value) : value]));
    return { ...columns, id: 0, run_at_text: null, idempotency_key: row.idempotency_key === "key", meta: JSON.parse(row.meta) };
  });
}

test("the client, a queue and the crate store the same rows for the same jobs", async (t) => {
  const { worker } = await startWorker(t, { buildDir: "tests/workerd/app/build" });
  const env = { DB: await worker.miniflare.getD1Database("DB") };
  assert.match((await worker.request("/samples")).body, /^Applied/);
  const expected = await takeRows(env.DB);
  assert.deepEqual(expected.map((row) => row.queue), ["default", "sms", "mail", "default", "default"]);

  for (const jobs of [client, queue]) {
    await env.DB.batch(jobs.enqueueMany(env, SAMPLES));
    assert.deepEqual(await takeRows(env.DB), expected);
    await env.DB.batch(SAMPLES.map(({ kind, payload, ...options }) => jobs.enqueue(env, kind, payload, options)));
    assert.deepEqual(await takeRows(env.DB), expected);
  }
  assert.equal((await queue.once(env, { id: "samples", statements: client.sql.enqueueMany(SAMPLES) })).status, "alreadyApplied");
});

test("to once, the client's statements for any jobs are a repeat of the engine's", async (t) => {
  const env = await localEnv(t);
  const text = fc.string({ unit: fc.constantFrom(..."aé🙂\"\\\n\u007f\u2028", "\ud800"), minLength: 1, maxLength: 5 }).map((tail) => `k${tail}.`);
  const payload = fc.dictionary(text, text);
  // They are cut by their bytes, not their characters, and the last is too large for a list once it is escaped.
  const large = ["é", "é", "é", '"'].map((letter) => ({ kind: "code", payload: { text: letter.repeat(letter === "é" ? 170_000 : 260_000) } }));
  const options = { queue: text, groupKey: text, priority: fc.integer(), delay: fc.nat(), runAt: fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }), meta: fc.dictionary(text, text) };
  const jobs = fc.array(fc.record({ kind: fc.constantFrom("code", "plain"), payload, ...options }, { requiredKeys: ["kind"] }), { minLength: 1, maxLength: 6 });
  let count = 0;
  const isRepeat = async (enqueue) => {
    const id = `write ${count++}`;
    assert.equal((await queue.once(env, { id, enqueue })).error, undefined);
    assert.equal((await queue.once(env, { id, statements: client.sql.enqueueMany(enqueue) })).status, "alreadyApplied");
  };
  await fc.assert(fc.asyncProperty(jobs, isRepeat), { numRuns: 15, examples: [[large]], seed: 7, endOnFailure: true });
});

test("a client adds, reads and controls jobs, through Drizzle too", async (t) => {
  const env = await localEnv(t);
  const added = await client.add(env, "CODE", { n: 1 }, { idempotencyKey: "k" });
  assert.deepEqual([added, await client.add(env, "code", {}, { idempotencyKey: "k" })], [true, false].map((isNew) => ({ id: 1, key: "k", isNew })));
  const { queue, payload, dueAt, createdAt } = await client.get(env, added);
  assert.deepEqual([queue, payload, dueAt % 3_600_000, dueAt > createdAt], ["sms", { n: 1 }, 0, true]);

  const db = drizzle(env.DB);
  await forDrizzle(client).cancel(db, added);
  assert.equal((await client.result(env, added)).state, "cancelled");
  await env.DB.prepare(`UPDATE d1q_jobs SET payload = '{' || char(10) || '"a": "b\\\\", "c": "d"}'`).run();
  assert.deepEqual((await client.get(env, added)).payload, { a: "b\\", c: "d" });
});

test("add makes one job when a reply is lost, and names the key if none comes", async (t) => {
  const env = await localEnv(t);
  const losing = (replies) => {
    const batch = (statements) => env.DB.batch(statements).then((reply) => (replies-- > 0 ? Promise.reject(new Error("Network connection lost.")) : reply));
    return { DB: { prepare() {}, withSession: () => ({ prepare: (sql) => env.DB.prepare(sql), batch }) } };
  };

  assert.equal((await client.add(losing(2), "code", {})).isNew, true);
  await assert.rejects(client.add(losing(4), "code", {}, { idempotencyKey: "k" }), /write k is unknown: .*connection lost/);

  assert.equal(await env.DB.prepare("SELECT count(*) AS jobs FROM d1q_jobs").first("jobs"), 2);
});

test("a client refuses what it cannot do, by name, and names a missing migration", async (t) => {
  const env = await localEnv(t);
  await assert.rejects(client.add(env, "code", {}, { debounceKey: "d" }), /debounceKey/);
  await assert.rejects(client.add(env, "code", { text: "é".repeat(500_000) }), /add\.payload is over 1000000 bytes/);
  assert.throws(() => client.enqueue(env, "code", {}, { debounceKey: "d", idempotencyKey: "k" }), /cannot have both/);
  assert.throws(() => client.enqueue(env, "code", {}, { meta: { text: "x".repeat(4000) } }), /meta must be/);
  assert.throws(() => client.enqueue({}, "code", {}), /DB must be a D1 binding/);
  assert.throws(() => createClient({ defaults: { code: { maxAttempt: 1 } } }), /defaults\.code\.maxAttempt is not/);
  assert.throws(() => client.wake(env), /ctx must be/);

  await env.DB.prepare("UPDATE d1q_schema SET version = 12").run();
  await assert.rejects(client.add(env, "code", {}), /apply the migration 0013_/);
  assert.equal(await client.get(env, { id: 1 }), undefined);
});

test("a key's database is the one with the greatest digest, however the list is written", () => {
  const db = { prepare() {} };
  const env = { A: db, B: db, C: db, D1Q_DATABASES: " C,A\n B, " };
  const digest = (text) => createHash("sha256").update(text).digest("hex");
  for (const key of ["", "7", "é🙂", ...Array.from({ length: 30 }, (_, n) => `tenant ${n}`)]) {
    const [[, home]] = ["A", "B", "C"].map((name) => [digest(`${name}\n${key}`), name]).sort().reverse();
    assert.equal(client.forKey(key).database(env).name, home);
  }
  assert.throws(() => client.database(env), /choose one of D1Q_DATABASES/);
  assert.throws(() => client.inDatabase("D").database(env), /"D" is not in D1Q_DATABASES/);
  assert.throws(() => client.database({ ...env, D1Q_DATABASES: "A, A" }), /D1Q_DATABASES must be/);
});
