import { setTimeout as sleep } from "node:timers/promises";
import { announce } from "../../scripts/bootstrap/shell.js";
import { checkOnceEach, until } from "../checks.ts";
import { insertJobs } from "../d1/jobs.ts";
import { type Rig, total, type Usage } from "../d1/rig.ts";
import { figure, printTable } from "../figures.ts";
import { dollarsAMillion } from "../prices.ts";
import { startReceiver } from "../receiver.ts";

const BULK_JOBS = 5000;
const FREE_JOBS = 100;
const KEEP_MS = 1000;
const PENDING = "state = 'pending'";

/** What d1q's parts cost in rows, and what a kept job costs in bytes. */
export async function reportCost(rig: Rig): Promise<void> {
  announce("counting the rows of each part");
  const table: string[][] = [];
  const add = (part: string, { calls, read, written }: Usage, count = 1) => {
    const each = { read: read / count, written: written / count };
    table.push([part, ...[calls / count, each.read, each.written].map(figure), dollarsAMillion(each)]);
  };

  await rig.reset();
  add("An idle tick", await rig.tick());
  const empty = await rig.sql("SELECT 1");
  add("Enqueue a job, in bulk", await rig.sql(insertJobs("noop", BULK_JOBS)), BULK_JOBS);
  add("Run a job, in a Paid backlog", await tickAway(rig, PENDING, {}), BULK_JOBS);
  const full = await checkSucceeded(rig, BULK_JOBS);
  await sleep(KEEP_MS);
  add("Prune a job", await tickAway(rig, "true", { D1Q_KEEP_MS: KEEP_MS }), BULK_JOBS);

  await rig.reset();
  await rig.sql(insertJobs("noop", FREE_JOBS));
  add("Run a job, in full Free ticks", await tickAway(rig, PENDING, { D1Q_PLAN: "free" }), FREE_JOBS);
  await checkSucceeded(rig, FREE_JOBS);
  add("Enqueue a job, alone", await rig.sql(insertJobs("noop", 1)));
  await rig.tick();
  add("Enqueue a job and run it by `wake`", await wakeOne(rig));

  printTable(["Part", "Calls", "Rows read", "Rows written", "$ a million"], table);
  console.log(`A kept no-op job takes ${figure((full.bytes - empty.bytes) / BULK_JOBS)} bytes.\n`);
}

async function tickAway(rig: Rig, where: string, vars: object): Promise<Usage> {
  const ticks: Usage[] = [];
  await until(`no job to match ${where}`, async () => {
    ticks.push(await rig.tick(vars));
    return !(await rig.hasJobs(where));
  });
  return total(ticks);
}

async function checkSucceeded(rig: Rig, jobs: number) {
  const answer = await rig.sql("SELECT id - 1 FROM d1q_jobs WHERE state = 'succeeded' AND attempts = 1");
  checkOnceEach("d1q's jobs", answer.values, jobs);
  return answer;
}

async function wakeOne(rig: Rig): Promise<Usage> {
  const receiver = await startReceiver();
  await rig.send("enqueue", { url: receiver.url, n: 0, wake: true });
  await until("the woken run to settle", async () => !(await rig.hasJobs(PENDING)));
  // Its last batch may follow the settle.
  await sleep(300);
  receiver.stop();
  return rig.send("woken");
}
