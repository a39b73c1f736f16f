// Wasm memory never shrinks, so what a TypeScript handler returns is cut or refused before it is copied in.
import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { continueFrom, defineQueue, done, fail, job, sql } from "d1q";
import { localEnv } from "./support/local-env.mjs";
import { memories } from "./support/terminable.mjs";

const HUGE = "x".repeat(25_000_000);
const MEGABYTE = "x".repeat(1_000_000);
const select = (value) => sql`SELECT ${value}`;
const EFFECTS_ERROR = "its effects are over 16000000 bytes: commit them a part at a time, with checkpoints";

const queue = defineQueue()({ db: (env) => env.DB, jobs: { given: job({ run: (_, { env }) => env.outcomes.shift() }) } });

beforeEach((t) => ["log", "error"].forEach((level) => t.mock.method(console, level, () => {})));

/** The row that a job has once its handler has returned `outcome`. */
async function stored(env, outcome) {
  await env.DB.batch([env.DB.prepare("DELETE FROM d1q_jobs"), queue.enqueue(env, "given", {})]);
  await queue.tick({ ...env, outcomes: [outcome] });
  return env.DB.prepare("SELECT state, result, error FROM d1q_jobs ORDER BY id").first();
}

test("outcomes of 25 MB are cut or refused, and the wasm stays small", async (t) => {
  const env = await localEnv(t);
  const failed = (error) => ({ state: "failed", result: null, error });

  const { state, result } = await stored(env, done({ result: `é${HUGE}` }));
  assert.equal(state, "succeeded");
  assert.deepEqual(JSON.parse(result), { truncated: true, bytes: 25_000_004, start: `"é${"x".repeat(9997)}` });
  assert.deepEqual(await stored(env, fail(HUGE)), failed("x".repeat(2000)));
  assert.deepEqual(await stored(env, continueFrom(HUGE)), failed("checkpoint is over 100000 bytes"));
  for (const commit of [
    { effects: Array(25).fill(select(MEGABYTE)) },
    { effects: Array(25).fill(select("€".repeat(333_333))) },
    { effects: [select(new Uint8Array(25_000_000))] },
    { effects: [{ sql: HUGE }] },
    { enqueue: Array(25).fill({ kind: "given", payload: { text: MEGABYTE } }) },
    { enqueue: [{ kind: "given", serialKey: HUGE }] },
  ]) {
    assert.deepEqual(await stored(env, done(commit)), failed(EFFECTS_ERROR));
  }

  assert.equal(memories.length, 1);
  assert.ok(memories[0].buffer.byteLength < 8_000_000, `the wasm has ${memories[0].buffer.byteLength} bytes`);
});

test("the package draws each line where the engine does", async (t) => {
  const env = await localEnv(t);
  const fits = "é".repeat(49_999);

  assert.equal((await stored(env, done({ result: fits }))).result, JSON.stringify(fits));
  assert.equal(JSON.parse((await stored(env, done({ result: `${fits}x` }))).result).bytes, 100_001);
  assert.equal((await stored(env, continueFrom(fits))).error, null);
  assert.equal((await stored(env, continueFrom(`${fits}x`))).state, "failed");
  // The package does not count numbers, so it is the engine that refuses these.
  const effects = Array(16).fill({ sql: "SELECT ?, ?", params: [MEGABYTE.slice(11), 1] });
  assert.equal((await stored(env, done({ effects }))).error, EFFECTS_ERROR);
});
