import assert from "node:assert/strict";
import { test } from "node:test";
import { startWorker } from "./support/harness.mjs";

const QUICK = { kind: "sleep", payload: { ms: 0 } };
const KEPT_JOBS = `
  WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20000)
  INSERT INTO d1q_jobs (kind, state, finished_at, group_key)
  SELECT 'sleep', iif(n % 4, 'succeeded', 'failed'), unixepoch() * 1000, iif(n % 3, NULL, 'group-' || n) FROM numbers`;

for (const jobsAtAnalyze of [0, 1, 3]) {
  test(`statistics taken at ${jobsAtAnalyze} jobs do not make a tick read 20,000 kept ones`, async (t) => {
    const { worker, db, receiver } = await startWorker(t, { vars: { D1Q_BACKOFF_MS: "3600000" } });
    receiver.respond = () => ({ status: 503 });
    await db.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('limited', 100, 1000)");
    for (let n = 0; n < jobsAtAnalyze; n++) await db.enqueue({ ...QUICK, serial_key: "early" });
    await worker.tick();
    await db.sql("ANALYZE");
    await db.sql(KEPT_JOBS);

    const expired = await db.enqueue({ ...QUICK, state: "succeeded", finished_at: 1 });
    const retried = await db.enqueue({ kind: "http", payload: { url: receiver.url("/down") } });
    await db.enqueue({ ...QUICK, state: "cancelled" });
    const links = [{ serial_key: "line" }, { serial_key: "line" }, { group_key: "all" }, { after_group: "all" }];
    for (const columns of [{}, { queue: "limited" }, ...links]) await db.enqueue({ ...QUICK, ...columns });
    const { error, rowsRead } = await worker.tick();

    assert.deepEqual([error, await db.job(expired), (await db.job(retried)).attempts], [undefined, undefined, 1]);
    assert.equal((await db.states()).pending, 1);
    assert.ok(rowsRead < 1800, `${rowsRead} rows read`);
  });
}
