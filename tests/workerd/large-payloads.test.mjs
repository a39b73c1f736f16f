import assert from "node:assert/strict";
import { test } from "node:test";
import { startWorker } from "./support/harness.mjs";

const TEN_LARGE_JOBS = `
  INSERT INTO d1q_jobs (kind, payload)
  SELECT 'sleep', '{"ms": 0' || replace(hex(zeroblob(499995)), '0', ' ') || '}' FROM json_each('[0,1,2,3,4,5,6,7,8,9]')`;

test("a claim of large payloads does not read the backlog that it has no room for", async (t) => {
  const { worker, db } = await startWorker(t);
  for (let jobs = 0; jobs < 100; jobs += 10) await db.sql(TEN_LARGE_JOBS);

  // Each wait for the database's share would add a call, and so make the count depend on the machine's speed.
  const { rowsRead } = await worker.tick({ D1Q_RUN_MS: "240000", D1Q_DATABASE_SHARE: "1" });
  t.diagnostic(`${rowsRead} rows`);

  assert.deepEqual(await db.states(), { succeeded: 100 });
  assert.ok(rowsRead < 100 * 60, `${rowsRead} rows read`);
});
