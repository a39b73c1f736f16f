// Runs the TypeScript of the README and the recipes as it is written, in Node on a local D1.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { defineQueue, fail, job } from "d1q";
import { drain } from "d1q/testing";
import { APPLICATION_TABLES, codeBlocks } from "./support/docs.mjs";
import { ROOT } from "./support/harness.mjs";
import { localEnv } from "./support/local-env.mjs";
import { writeGivens, writeReadmeExample, writeRecipes } from "./support/recipes.mjs";

/** Inside the repository, where "d1q" resolves to the built package. */
const DIR = join(ROOT, "target/typescript-recipes");
const load = (path) => import(pathToFileURL(path));

test("the manual's TypeScript does what it says", async (t) => {
  rmSync(DIR, { recursive: true, force: true });
  const { give, jobs, queue } = await load(writeGivens(DIR));
  const env = { ...(await localEnv(t)), D1Q_PLAN: "paid" };
  for (const level of ["log", "warn", "error"]) t.mock.method(console, level, () => {});
  const background = [];
  const ctx = { waitUntil: (work) => background.push(work) };
  give({ env, ctx });

  const rows = (sql) => env.DB.prepare(sql).raw();
  const flow = (heading, block = 0) => load(writeRecipes(DIR, "docs/flow.md", heading)[block]);
  const schedules = (heading) => load(writeRecipes(DIR, "docs/schedules.md", heading)[0]);
  const queueWith = (handlers) => defineQueue()({ jobs: { ...jobs, ...handlers } });
  const failing = job({ run: () => fail("no") });
  const addMail = (count) => env.DB.batch(queue.enqueueMany(env, Array(count).fill({ kind: "export", queue: "mail" })));
  const succeeded = async (ticking = queue) => (await ticking.tick(env)).succeeded;
  await env.DB.batch(APPLICATION_TABLES.map(([sql]) => env.DB.prepare(sql)));
  t.beforeEach(() => env.DB.batch(["d1q_jobs", "d1q_queues", "d1q_schedules"].map((table) => env.DB.prepare(`DELETE FROM ${table}`))));

  await t.test("the README's Worker stores its job and runs it with no tick", async () => {
    const { default: worker, sent } = await load(writeReadmeExample(DIR));
    const response = await worker.fetch(new Request("http://localhost", { method: "POST", body: "ada@example.com" }), env, ctx);
    await Promise.all(background);
    assert.deepEqual([response.status, sent], [202, ["ada@example.com"]]);
    assert.deepEqual(await rows("SELECT id, state FROM d1q_jobs"), [[(await response.json()).id, "succeeded"]]);
  });

  await t.test("a paused queue starts nothing until it is resumed", async () => {
    await addMail(2);
    await flow("Pause a queue");
    assert.equal(await succeeded(), 0);
    await flow("Pause a queue", 1);
    assert.equal(await succeeded(), 2);
  });

  await t.test("the two limits leave each other alone, and the rate holds", async () => {
    await flow("Limit how many run at once");
    await flow("Limit the rate");
    await addMail(12);
    assert.deepEqual(await rows("SELECT name, max_running, rate_limit, rate_period_ms FROM d1q_queues"), [["mail", 2, 10, 3_600_000]]);
    assert.equal(await succeeded(), 10);
  });

  await t.test("a tenant's job goes in the tenant's queue", async () => {
    await flow("Take turns");
    assert.deepEqual(await rows("SELECT queue FROM d1q_jobs"), [["tenant-a"]]);
  });

  await t.test("a pattern limits each tenant by itself", async () => {
    await flow("Limit every tenant");
    const backlog = (name) => Array(12).fill({ kind: "export", queue: name });
    await env.DB.batch(queue.enqueueMany(env, ["tenant-a", "tenant-b", "tenant-gold"].flatMap(backlog)));
    assert.equal(await succeeded(), 10 + 10 + 12);
  });

  await t.test("the second job of a line waits through the first one's retry", async () => {
    await flow("Run in order");
    const paid = job({ backoff: "1h", run: (_, { attempt }) => assert.equal(attempt, 2) });
    assert.equal(await succeeded(queueWith({ paid })), 0);
    assert.equal((await drain(queueWith({ paid }), env)).succeeded, 2);
  });

  await t.test("three adds under a unique key leave one job", async () => {
    for (let repeat = 0; repeat < 3; repeat++) await flow("Keep only one pending");
    assert.equal((await drain(queue, env)).succeeded, 1);
  });

  await t.test("three debounced adds leave one job, which waits", async () => {
    for (let edit = 0; edit < 3; edit++) await flow("Debounce");
    assert.deepEqual([await succeeded(), (await drain(queue, env)).succeeded], [0, 1]);
  });

  await t.test("the job that follows a group reads how its members ended", async () => {
    const { summary } = await flow("Follow a group");
    await drain(queueWith({ summary, part: job({ run: ({ part }) => (part === 2 ? fail("no") : undefined) }) }), env);
    const [[result]] = await rows("SELECT result FROM d1q_jobs WHERE kind = 'summary'");
    assert.deepEqual(JSON.parse(result), [{ state: "failed", jobs: 1 }, { state: "succeeded", jobs: 1 }]);
  });

  await t.test("cancelling a failed member releases the job that follows it", async () => {
    await queue.add(env, "part", { part: 2 }, { groupKey: "import-7", idempotencyKey: "import-7:part-2" });
    await queue.add(env, "summary", {}, { afterGroup: "import-7" });
    assert.equal(await succeeded(queueWith({ part: failing })), 0);
    await flow("Release a blocked job");
    assert.equal(await succeeded(), 1);
  });

  await t.test("a parent's child runs", async () => {
    const uploading = queueWith(await flow("Child jobs"));
    await uploading.add(env, "upload", {});
    await drain(uploading, env);
    assert.deepEqual(await rows("SELECT kind, state FROM d1q_jobs ORDER BY id"), [["upload", "succeeded"], ["thumbnail", "succeeded"]]);
  });

  await t.test("checkpoints page through a table", async () => {
    const paging = queueWith(await flow("Checkpoints"));
    await rows("INSERT INTO users (id, email) VALUES (1, 'A'), (1001, 'B'), (2500, 'C')");
    await paging.add(env, "lowerEmails", { lastId: 2500 });
    await drain(paging, env);
    assert.deepEqual(await rows("SELECT email FROM users ORDER BY id"), [["a"], ["b"], ["c"]]);
  });

  await t.test("a risky refund waits for its approval, sent by code or by SQL, and its own test passes", async () => {
    const [refunds, itsTest] = codeBlocks("ts", "docs/steps.md");
    writeFileSync(join(DIR, "refunds.ts"), refunds);
    writeFileSync(join(DIR, "refunds.test.ts"), itsTest);
    await load(join(DIR, "refunds.test.ts"));
    const { queue, approve } = await load(join(DIR, "refunds.ts"));
    const banked = { ...env, BANK: { refund: async (order) => `receipt-${order}` } };
    await rows("INSERT INTO orders VALUES (6, 600), (7, 700), (8, 800)");
    for (const order of [6, 7, 8]) await queue.add(env, "refund", { order, total: 500 }, { idempotencyKey: `refund:${order}` });
    await drain(queue, banked);

    await approve(banked, ctx, 6, "ada");
    await Promise.all(background);
    await rows(codeBlocks("sql", "docs/steps.md")[0]);
    await drain(queue, banked, { advance: "8d" });

    const results = await rows("SELECT result ->> '$' FROM d1q_jobs WHERE kind = 'refund' ORDER BY id");
    assert.deepEqual(results.flat(), ["receipt-6", "receipt-7", "not approved"]);
    assert.deepEqual((await rows("SELECT total FROM orders ORDER BY id")).flat(), [100, 200, 800]);
  });

  await t.test("a wake runs the job, and its writes count towards the day's", async () => {
    const before = await flow("Keep to the Free quota");
    await flow("Start sooner than the next tick");
    await Promise.all(background);
    assert.deepEqual(await rows("SELECT state FROM d1q_jobs"), [["succeeded"]]);
    assert.ok((await flow("Keep to the Free quota")).spent > before.spent);
  });

  await t.test("only old failures are cleared out", async () => {
    const clearing = queueWith({ ...(await flow("Clear out old jobs")), part: failing });
    for (const key of ["old", "new"]) await clearing.add(env, "part", {}, { idempotencyKey: key });
    await clearing.tick(env);
    await rows("UPDATE d1q_jobs SET finished_at = unixepoch('now', '-31 days') * 1000 WHERE idempotency_key = 'old'");
    await clearing.add(env, "clearOut", {});
    await clearing.tick(env);
    assert.deepEqual(await rows("SELECT idempotency_key FROM d1q_jobs WHERE state = 'failed'"), [["new"]]);
  });

  await t.test("a schedule is added, changed, run and removed", async () => {
    const nextInParis = async () => {
      await queue.tick(env);
      const [[next]] = await rows("SELECT next_at FROM d1q_schedules");
      return new Date(next).toLocaleTimeString("en-GB", { timeZone: "Europe/Paris" });
    };
    await schedules("Add one");
    assert.equal(await nextInParis(), "09:00:00");
    await schedules("Change it");
    assert.equal(await nextInParis(), "07:30:00");
    await schedules("Run it now");
    assert.equal(await succeeded(), 1);
    await schedules("Remove it");
    assert.deepEqual(await rows("SELECT name FROM d1q_schedules"), []);
  });

  await t.test("a user's bad time zone is refused by name, and a good one is stored", async () => {
    const { chooseTime } = await schedules("Find bad rows");
    assert.match(await (await chooseTime("0 9 * * *", "Paris")).text(), /timezone/);
    assert.equal((await chooseTime("0 8 * * *", "Asia/Tokyo")).status, 204);
    assert.deepEqual(await rows("SELECT cron, timezone FROM d1q_schedules"), [["0 8 * * *", "Asia/Tokyo"]]);
  });

  await t.test("a declared schedule gets its row, and fires", async () => {
    const { declaring } = await schedules("In TypeScript");
    await declaring.tick(env);
    await rows("UPDATE d1q_schedules SET next_at = unixepoch() - 1 WHERE name = 'nightly'");
    assert.equal(await succeeded(declaring), 1);
  });
});
