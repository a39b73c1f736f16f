import { setTimeout as sleep } from "node:timers/promises";
import { insertJobs, sleeping } from "../../rig/jobs.ts";
import { announce } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach } from "../checks.ts";
import { WAKING } from "../d1/programs.ts";
import { BenchRig, PENDING, type Usage } from "../d1/rig.ts";
import { figure, printTable } from "../figures.ts";
import { dollarsAMillion } from "../prices.ts";
import { checkWebhooks, startReceiver } from "../webhooks.ts";

const BULK_JOBS = 5000;
const FREE_JOBS = 100;
const KEEP_MS = 1000;

/** What d1q's parts cost in rows, and what a kept job costs in bytes. */
export async function reportCost(): Promise<void> {
  announce("counting the rows of each part");
  const rig = new BenchRig(WAKING);
  const table: string[][] = [];
  const add = (part: string, { calls, read, written }: Usage, count = 1) => {
    const each = { read: read / count, written: written / count };
    table.push([part, ...[calls / count, each.read, each.written].map(figure), dollarsAMillion(each)]);
  };

  await rig.reset();
  add("An idle tick", await rig.timedTick());
  const empty = await bytesOf(rig);
  add("Enqueue a job, in bulk", await rig.write(insertJobs(BULK_JOBS, sleeping())), BULK_JOBS);
  add("Run a job, in a Paid backlog", await rig.tickAway(PENDING, {}), BULK_JOBS);
  await checkSucceeded(rig, BULK_JOBS);
  const full = await bytesOf(rig);
  await sleep(KEEP_MS);
  add("Prune a job", await rig.tickAway("true", { D1Q_KEEP_MS: KEEP_MS }), BULK_JOBS);

  await rig.reset();
  await rig.write(insertJobs(FREE_JOBS, sleeping()));
  add("Run a job, in full Free ticks", await rig.tickAway(PENDING, { D1Q_PLAN: "free" }), FREE_JOBS);
  await checkSucceeded(rig, FREE_JOBS);
  add("Enqueue a job, alone", await rig.write(insertJobs(1, sleeping())));
  await rig.timedTick();
  const receiver = await startReceiver();
  add("Enqueue a job and run it by `wake`", await rig.timedRequest(`/wake?n=0&url=${receiver.url()}`));
  checkWebhooks("d1q's webhooks", receiver, 1);
  receiver.stop();
  await rig.stop();

  printTable(["Part", "Calls", "Rows read", "Rows written", "$ a million"], table);
  console.log(`A kept no-op job takes ${figure((full - empty) / BULK_JOBS)} bytes.\n`);
}

async function checkSucceeded(rig: BenchRig, jobs: number): Promise<void> {
  checkOnceEach("d1q's jobs", await rig.succeededOnce(), jobs);
}

async function bytesOf(rig: BenchRig): Promise<number> {
  const [{ meta }] = await rig.db.batch([["SELECT 1"]]);
  return meta.size_after;
}
