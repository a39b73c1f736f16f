import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, startWorker } from "./support/harness.mjs";

const READ = "SELECT max(id) AS id";
const WRITE = "UPDATE prices";
/** How each run ends, after some pages have gone well. */
const DEATHS = {
  "after its claim": [{ fault: "kill", sql: "RETURNING claim_token" }],
  "with a page read and not written": [{ fault: "kill", sql: READ, fromCall: 10 }],
  "as a page commits": [{ fault: "kill", sql: WRITE, fromCall: 15 }],
  "while it looks up a page whose reply was lost": [
    { fault: "lostReply", sql: WRITE, fromCall: 10, times: 1 },
    { fault: "kill", sql: "SELECT seq, voided" },
  ],
  "with a page still on its way": [
    { fault: "lateCommit", sql: WRITE, fromCall: 10, times: 1 },
    { fault: "kill", sql: "SELECT seq, voided" },
  ],
};

test("a backfill that is killed at five points changes each of 100,000 rows once and spends no attempt", async (t) => {
  const { worker, db } = await startWorker(t, { buildDir: "examples/backfill/build" });
  await db.migrate(join(ROOT, "examples/backfill/migrations"));
  const id = await db.enqueue({ kind: "to_cents" });

  for (const [when, faults] of Object.entries(DEATHS)) {
    assert.equal((await worker.tick({}, { faults })).killed, true, when);
    const job = await db.job(id);
    const wrong = await db.value("SELECT count(*) FROM prices WHERE amount <> iif(id <= ?, 500, 5)", Number(job.checkpoint));
    assert.deepEqual([wrong, job.state, job.attempts], [0, "pending", 0], when);
    await db.expireLeases();
  }
  assert.ok(Number((await db.job(id)).checkpoint) > 0);
  await worker.drain();

  const amounts = await db.sql("SELECT amount, count(*) AS prices FROM prices GROUP BY amount");
  assert.deepEqual(amounts, [{ amount: 500, prices: 100_000 }]);
  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts], ["succeeded", 1]);
});
