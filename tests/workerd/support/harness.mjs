import assert from "node:assert/strict";
import { resolve } from "node:path";
import { readMigrations, readModules } from "../../../rig/program.ts";
import { Rig } from "../../../rig/rig.ts";
import { ROOT } from "../../../scripts/bootstrap/paths.js";
import { Receiver } from "../../../rig/receiver.ts";
import { until } from "../../../rig/until.ts";

export { HOLD } from "../../../rig/receiver.ts";
export { snapshot } from "./snapshot.mjs";
export { ROOT, until };

const DEFAULT_VARS = { D1Q_PLAN: "paid", D1Q_BACKOFF_MS: "20" };

/**
 * Starts a built Worker on workerd with new databases, and stops it when test `t` ends. It takes the rig's options, and:
 * - `buildDir`, which holds index.js, relative to the repository;
 * - `migrationsDir`, which is applied to each database. `null` leaves them empty;
 * - `mayBeRefused`, without which the test fails if Cloudflare would have refused anything.
 */
export async function startWorker(t, { buildDir = "build", migrationsDir = "migrations", ...rest } = {}) {
  const { vars, mayBeRefused, ...options } = rest;
  const receiver = await Receiver.start();
  t.after(() => receiver.stop());
  const modules = readModules(resolve(ROOT, buildDir));
  const migrations = migrationsDir ? readMigrations(resolve(ROOT, migrationsDir)) : [];
  const worker = new WorkerUnderTest({ modules, migrations }, { ...options, vars: { ...DEFAULT_VARS, ...vars } });
  t.after(async () => {
    if (!t.passed) for (const line of worker.logs.slice(-20)) t.diagnostic(line);
    // A test may have stopped the Worker itself.
    const refusals = mayBeRefused ? [] : await worker.refusals().catch(() => []);
    await worker.stop();
    assert.deepEqual(refusals, [], "Cloudflare would have refused a request");
  });
  await worker.migrate();
  return { worker, db: worker.db, databases: worker.databases, receiver };
}

class WorkerUnderTest extends Rig {
  logs = [];

  constructor(program, options) {
    super(program, { ...options, onLog: (line) => this.logs.push(line) });
  }

  /** Ticks until no more than `leaving` jobs are pending. Every tick must succeed. */
  async drain(vars = {}, { leaving = 0 } = {}) {
    await until("the queue to drain", async () => {
      assert.equal((await this.tick(vars)).error, undefined);
      const { pending = 0 } = await this.db.states();
      return pending <= leaving;
    });
  }

  /** Holds the D1 calls of the invocations now in flight until `resume`. Later invocations are not held. */
  stall() {
    return this.send("stall");
  }

  untilStalled() {
    return until("a D1 call to stall", () => this.send("stalledCalls"));
  }

  resume() {
    return this.send("resume");
  }

  /** Ends the invocations in flight, as the platform does when one runs out of CPU. */
  kill() {
    return this.send("kill");
  }

  /** The JSON log lines with this `event`. Logs trail the reply, so it waits for `atLeast` of them. */
  async events(event, atLeast = 1) {
    const matching = () =>
      this.logs
        .filter((line) => line.startsWith("{"))
        .map((line) => JSON.parse(line))
        .filter((entry) => entry.event === event);
    await until(`${atLeast} "${event}" log lines`, () => matching().length >= atLeast);
    return matching();
  }
}
