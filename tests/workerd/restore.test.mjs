import assert from "node:assert/strict";
import { test } from "node:test";
import { checkouts, WITH_CHECKOUT } from "./support/checkout.mjs";
import { sqlBlocks } from "./support/docs.mjs";
import { HOLD, snapshot, startWorker, until } from "./support/harness.mjs";

const PAUSED = { D1Q_PAUSED: "true" };

async function start(t, options) {
  const { worker, db, receiver } = await startWorker(t, options);
  const webhook = (key) => ({ url: receiver.url(`/${key}`) });
  return {
    worker,
    db,
    receiver,
    enqueue: (key, columns) => db.enqueue({ kind: "http", idempotency_key: key, payload: webhook(key), ...columns }),
    sent: (...keys) => keys.map((key) => receiver.requestsTo(`/${key}`).length),
    /** Runs the SQL under a heading of the runbook, and gives the rows of its last statement. */
    async step(heading) {
      const [block] = sqlBlocks("docs/restore.md", heading);
      return (await db.batch(block)).at(-1).results;
    },
  };
}

const keys = (rows) => rows.map((row) => row.idempotency_key);

test("by the runbook, ordinary work repeats under its key and no one-attempt job starts twice", async (t) => {
  const { worker, db, receiver, enqueue, sent, step } = await start(t);
  await db.sql("CREATE TABLE effects (n INTEGER)");
  await db.enqueue({ kind: "sql", payload: { statements: [{ sql: "INSERT INTO effects VALUES (1)" }] } });
  await enqueue("mail");
  await enqueue("charge-1", { max_attempts: 1 });
  await enqueue("charge-2", { max_attempts: 1, queue: "held" });
  const restore = await snapshot(db);
  await db.sql("INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)");
  await enqueue("charge-3", { max_attempts: 1 });
  receiver.respond = ({ path }, nth) => (path === "/mail" && nth === 1 ? HOLD : {});
  const run = worker.tick();
  const mail = await receiver.received("/mail");

  assert.deepEqual(await step("1. Pause"), [{ live_runs: 1 }]);
  mail.reply();
  await run;
  assert.deepEqual(await step("1. Pause"), [{ live_runs: 0 }]);
  const before = await step("2. Bookmark");
  assert.deepEqual(keys(before.filter((job) => job.may_have_started)), ["charge-1", "charge-3"]);

  await restore();
  assert.equal((await worker.tick(PAUSED)).calls, 0);
  await step("4. Set one-attempt jobs aside");
  assert.deepEqual(keys(await step("5. Review")), ["charge-1", "charge-2"]);
  await step("It took effect");
  await step("It did not");
  await step("It took effect, and the restore forgot it");
  assert.deepEqual(await step("5. Review"), []);

  await assert.rejects(enqueue("charge-3", { max_attempts: 1 }), /UNIQUE/);
  await worker.drain();
  assert.deepEqual(sent("charge-1", "charge-2", "charge-3"), [1, 1, 1]);
  assert.deepEqual(receiver.requestsTo("/mail").map(({ headers }) => headers["idempotency-key"]), ["mail", "mail"]);
  assert.deepEqual([await db.states(), await db.count("effects")], [{ succeeded: 5 }, 1]);
});

test("without the runbook, a restore starts a one-attempt job a second time", async (t) => {
  const { worker, db, enqueue, sent } = await start(t);
  await enqueue("charge-1", { max_attempts: 1 });
  const restore = await snapshot(db);
  await worker.drain();

  await restore();
  await worker.drain();

  assert.deepEqual(sent("charge-1"), [2]);
});

test("a one-attempt job that was running at the restored moment runs again if the review says so", async (t) => {
  const { worker, db, receiver, enqueue, sent, step } = await start(t);
  receiver.respond = (_request, nth) => (nth === 1 ? HOLD : {});
  await enqueue("charge-2", { max_attempts: 1 });
  const run = worker.tick();
  const request = await receiver.received("/charge-2");
  const restore = await snapshot(db);
  request.reply({ status: 503 });
  await run;

  await restore();
  await db.expireLeases();
  await step("4. Set one-attempt jobs aside");
  await step("It did not");
  await worker.drain();

  assert.deepEqual([sent("charge-2"), await db.states()], [[2], { succeeded: 1 }]);
});

test("undoing a restore brings back what it forgot, and does not repeat what ran in between", async (t) => {
  const { worker, db, enqueue, sent, step } = await start(t);
  await enqueue("charge-1", { max_attempts: 1 });
  const badRestore = await snapshot(db);
  await enqueue("charge-2", { max_attempts: 1 });
  await enqueue("mail");
  const undo = await snapshot(db);
  await badRestore();
  await worker.drain();

  assert.deepEqual(keys((await step("2. Bookmark")).filter((job) => job.may_have_started)), ["charge-1"]);
  await undo();
  await step("4. Set one-attempt jobs aside");
  await step("It took effect");
  await step("It did not");
  await worker.drain();

  assert.deepEqual([sent("charge-1", "charge-2", "mail"), await db.states()], [[1, 1, 1], { succeeded: 3 }]);
});

for (const moment of ["before its first step", "during the step"]) {
  for (const tookEffect of [true, false]) {
    test(`restored to ${moment}, a one-attempt step that ${tookEffect ? "took effect is recorded" : "did not runs again"}`, async (t) => {
      const { worker, db, receiver, step } = await start(t, WITH_CHECKOUT);
      const { order, calls } = await checkouts({ db, receiver });
      receiver.respond = ({ path }, nth) => (path.includes("/charge") && nth === 1 ? HOLD : {});
      await order("order-1");
      const early = await snapshot(db);
      const run = worker.tick();
      const charge = await until("the charge", () => calls("order-1", "charge")[0]);
      const restore = moment === "during the step" ? await snapshot(db) : early;
      charge.reply({ body: "receipt-1" });
      await run;
      await db.sql(`INSERT INTO d1q_events (job_key, type, payload, created_at) VALUES ('order-1', 'review', '{"stars":5}', 1800005700000)`);
      const saved = await db.batch(sqlBlocks("docs/restore.md", "Steps and events")[0]);
      assert.deepEqual(saved.map(({ results }) => results.map(Object.values)), [
        [["order-1", "charge", 0, "succeeded", '"receipt-1"']],
        [["order-1", "review", '{"stars":5}', null, 1800005700000, null]],
      ]);

      await restore();
      await step("4. Set one-attempt jobs aside");
      assert.deepEqual(keys(await step("5. Review")), ["order-1"]);
      if (tookEffect) await step("A step took effect");
      await step("No other step did");
      await step("Send events again");
      await step("Send events again");
      await worker.drain();

      const outcome = { quote: "ok", charge: tookEffect ? "receipt-1" : "ok", review: '{"stars":5}' };
      assert.deepEqual([await db.sql("SELECT * FROM outcomes"), await db.count("d1q_events")], [[outcome], 1]);
      assert.equal(calls("order-1", "charge").length, tookEffect ? 1 : 2);
      const quotes = calls("order-1", "quote").map(({ path }) => path);
      assert.deepEqual([quotes.length, new Set(quotes).size], [restore === early ? 2 : 1, 1]);
    });
  }
}

test("without the runbook, a restore starts a one-attempt step a second time", async (t) => {
  const { worker, db, receiver } = await start(t, WITH_CHECKOUT);
  const { order, calls } = await checkouts({ db, receiver });
  await order("order-1");
  const restore = await snapshot(db);
  await worker.tick();

  await restore();
  await worker.tick();

  assert.equal(calls("order-1", "charge").length, 2);
});
