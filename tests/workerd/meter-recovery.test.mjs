// A CPU kill leaves a Rust Worker's instance believing that it is still polling the handler.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { readMigrations } from "../../rig/program.ts";
import { importWorker, spin, terminateNextSpin } from "./support/terminable.mjs";

const ROOT = join(import.meta.dirname, "../..");
const HANDLERS_QUERY = "SELECT 1";

/** workers-rs checks a binding by its constructor's name. */
class D1Database {
  sqlite = new DatabaseSync(":memory:");

  prepare(sql, ...params) {
    if (sql === HANDLERS_QUERY) spin();
    return { sql, params, bind: (...values) => this.prepare(sql, ...values) };
  }

  async batch(statements) {
    const meta = { rows_read: 0, rows_written: 0, duration: 0 };
    const named = (params) => Object.fromEntries(params.map((value, place) => [`?${place + 1}`, value]));
    return statements.map(({ sql, params }) => ({ results: this.sqlite.prepare(sql).all(named(params)), meta }));
  }
}

test("after a Rust handler is terminated, the application's requests are neither held nor refused", { timeout: 30_000 }, async (t) => {
  const timers = t.mock.method(globalThis, "setTimeout");
  t.after(() => timers.mock.calls.forEach(({ result }) => clearTimeout(result)));
  const { default: Worker } = await importWorker(join(ROOT, "tests/workerd/app/build"));
  const DB = new D1Database();
  readMigrations(join(ROOT, "migrations")).flat().forEach((sql) => DB.sqlite.exec(sql));
  DB.sqlite.exec(`INSERT INTO d1q_jobs (kind, payload) VALUES ('spend', '{"queries":1}')`);
  let sent = 0;
  const KV = { get() {}, put: async () => sent++, getWithMetadata() {}, list() {}, delete() {} };

  await terminateNextSpin(() => new Worker({}, { DB, KV }).scheduled({ cron: "* * * * *", scheduledTime: 0 }));

  for (let n = 0; n < 2000; n++) void KV.put("key", "value");
  assert.equal(sent, 2000);
});
