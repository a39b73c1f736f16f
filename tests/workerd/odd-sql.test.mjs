import assert from "node:assert/strict";
import { test } from "node:test";
import { startWorker } from "./support/harness.mjs";

// D1 answers each of these with no SQLITE_ code, and the first two as it answers an outage.
for (const [what, statement, state] of [
  ["breaks a deferred foreign key", { sql: "INSERT INTO child VALUES (99)" }, "pending"],
  ["rolls its transaction back", { sql: "INSERT OR ROLLBACK INTO parent VALUES (0)" }, "pending"],
  ["binds two statements at once", { sql: "SELECT ?; SELECT ?", params: [1, 2] }, "failed"],
]) {
  test(`an sql job that ${what} is blamed, and its neighbours commit`, async (t) => {
    const { worker, db } = await startWorker(t);
    await db.sql("CREATE TABLE parent (n UNIQUE)");
    await db.sql("CREATE TABLE child (n REFERENCES parent (n) DEFERRABLE INITIALLY DEFERRED)");
    await db.sql("INSERT INTO parent VALUES (0)");
    const enqueue = (one) => db.enqueue({ kind: "sql", payload: { statements: [one] } });
    await enqueue({ sql: "INSERT INTO parent VALUES (1)" });
    const odd = await enqueue(statement);
    await enqueue({ sql: "INSERT INTO parent VALUES (2)" });

    assert.equal((await worker.tick({ D1Q_BACKOFF_MS: "600000" })).error, undefined);

    const job = await db.job(odd);
    assert.deepEqual([job.state, job.attempts, await db.count("parent")], [state, 1, 3]);
  });
}
