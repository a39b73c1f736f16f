import assert from "node:assert/strict";
import { test } from "node:test";
import { startWorker } from "./support/harness.mjs";

const TEN_LARGE_JOBS = `
  INSERT INTO d1q_jobs (kind, payload)
  SELECT 'sleep', '{"ms": 0' || replace(hex(zeroblob(499995)), '0', ' ') || '}' FROM json_each('[0,1,2,3,4,5,6,7,8,9]')`;

test("a claim of large payloads does not read the backlog that it has no room for", async (t) => {
  const { worker, db } = await startWorker(t);
  for (let jobs = 0; jobs < 100; jobs += 10) await db.sql(TEN_LARGE_JOBS);

  const { rowsRead } = await worker.tick({ D1Q_RUN_MS: "240000" });

  assert.deepEqual(await db.states(), { succeeded: 100 });
  assert.ok(rowsRead < 100 * 60, `${rowsRead} rows read`);
});
