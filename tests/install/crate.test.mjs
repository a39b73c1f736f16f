import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { ensureWasmTarget } from "../../scripts/toolchain/rust.ts";
import { ROOT, startWorker } from "../workerd/support/harness.mjs";
import * as cargo from "./support/cargo.mjs";

before(ensureWasmTarget);

const copyMigrations = (crate, project) => cpSync(join(crate, "migrations"), join(project, "migrations"), { recursive: true });

/** The request's own run meets a mailer that is down, and a cron tick then confirms the seat. */
async function assertRunsJobs(t, project) {
  const { worker, db, receiver } = await startWorker(t, {
    buildDir: join(project, "build"),
    migrationsDir: join(project, "migrations"),
    vars: { D1Q_BACKOFF_MS: 600_000 },
  });
  const vars = { MAIL_URL: receiver.url("/mail") };
  receiver.respond = (_, nth) => ({ status: nth === 1 ? 503 : 200 });
  const body = JSON.stringify({ seat: 7, owner: "ada", version: 0 });

  const reply = await worker.request("/reservations", { method: "POST", headers: { "Idempotency-Key": "a" }, body, vars });
  assert.deepEqual([reply.status, receiver.requests.length], [201, 1], reply.error);
  await db.sql("UPDATE d1q_jobs SET run_at = NULL");
  await worker.drain(vars);

  assert.deepEqual(await db.sql("SELECT state, attempts FROM d1q_jobs"), [{ state: "succeeded", attempts: 2 }]);
  assert.equal(await db.value("SELECT confirmed FROM seats WHERE id = 7"), 1);
  assert.match((await worker.tick({ D1Q_PLAN: "gold" })).error, /D1Q_PLAN/);
}

const workerReleases = (project) => cargo.lockedVersions(project, "worker").map((version) => version.replace(/\.\d+$/, ""));

test("the packed crate gives a new project its migrations and runs its jobs", async (t) => {
  const dir = cargo.scratchFolder(t, "packed");
  const crate = cargo.packCrate(dir);
  const project = cargo.copyBooking(dir, `path = ${JSON.stringify(crate)}`, "0.8");

  cargo.run(project, "cargo", ["run", "--example", "migrations"]);
  await cargo.buildWithWorkerBuild(project);

  for (const part of ["migrations", "src/admin/dashboard"]) {
    assert.deepEqual(readdirSync(join(crate, part)), readdirSync(join(ROOT, part)));
  }
  assert.deepEqual(workerReleases(project), ["0.8"]);
  await assertRunsJobs(t, project);
});

test("the crate by a git URL runs a new project's jobs", async (t) => {
  const dir = cargo.scratchFolder(t, "by_git");
  const project = cargo.copyBooking(dir, `git = "${cargo.commitWorkingTree(t, dir)}"`, "0.8");
  copyMigrations(ROOT, project);

  await cargo.buildWithWorkerBuild(project);

  assert.deepEqual(workerReleases(project), ["0.8"]);
  await assertRunsJobs(t, project);
});

test("a project on worker 0.10 gets no other release of it, and runs its jobs", async (t) => {
  const dir = cargo.scratchFolder(t, "on_worker_0_10");
  const crate = cargo.packCrate(dir);
  const project = cargo.copyBooking(dir, `path = ${JSON.stringify(crate)}`, "0.10");
  copyMigrations(crate, project);

  await cargo.buildWithWasmBindgen(project);

  assert.deepEqual(workerReleases(project), ["0.10"]);
  await assertRunsJobs(t, project);
});
