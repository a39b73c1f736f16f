import { insertJobs, sleeping } from "../../rig/jobs.ts";
import { standalone } from "../../rig/program.ts";
import { Rig, succeeded } from "../../rig/rig.ts";
import { until } from "../../rig/until.ts";

const AT_REST = "SELECT NOT EXISTS (SELECT 1 FROM d1q_runs WHERE ended_at IS NULL)";
const MEASURED_JOBS = 100;
const TOKEN = crypto.randomUUID();

/** Gives each of `tenants` queues a backlog that it may not start, or that must wait for other jobs. */
type Crowd = (tenants: number) => string[];

const backlogs = (tenants: number, columns: Record<string, string> = {}) =>
  insertJobs(tenants * 2, { ...sleeping(), queue: `'tenant-' || (n % ${tenants})`, ...columns });

export const CROWDS: Record<string, Crowd> = {
  "at their rates": (tenants) => [
    "INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('tenant-*', 1, 3600000)",
    backlogs(tenants),
  ],
  paused: (tenants) => [backlogs(tenants), "INSERT INTO d1q_queues (name, paused) SELECT DISTINCT queue, 1 FROM d1q_jobs"],
};

/** These are measured while runners work through them, so that at any moment some are full and the rest wait. */
export const BUSY_CROWDS: Record<string, Crowd> = {
  "with max_running": (tenants) => ["INSERT INTO d1q_queues (name, max_running) VALUES ('tenant-*', 1)", backlogs(tenants, sleeping(100))],
  "with negative priorities": (tenants) => [backlogs(tenants, { ...sleeping(100), priority: "-1 - n % 3" })],
};

/** The rows that runners read for each job of a new tenant, when those jobs come `together` and each lot has a wake. */
export function readsBeside(crowd: string[], together: number): Promise<number> {
  return onRunners(crowd, async (rig) => {
    const before = await readByRunners(rig);
    for (let first = 0; first < MEASURED_JOBS; first += together) {
      await rig.db.sql(insertJobs(together, { ...sleeping(), queue: `'tenant-new-' || (${first} + n)` }));
      await wake(rig);
      await waitFor(rig, "SELECT state = 'succeeded' FROM d1q_jobs ORDER BY id DESC LIMIT 1");
    }
    await waitFor(rig, AT_REST);
    return ((await readByRunners(rig)) - before) / MEASURED_JOBS;
  });
}

/** The rows that runners read for each job of the crowd itself. */
export function readsWithin(crowd: string[]): Promise<number> {
  return onRunners(crowd, async (rig) => (await readByRunners(rig)) / (await rig.db.value<number>("SELECT count(*) FROM d1q_jobs")));
}

/** Measures once the runners have done all that they may of `crowd`. */
async function onRunners(crowd: string[], measure: (rig: Rig) => Promise<number>): Promise<number> {
  const rig = new Rig(standalone(), { runners: "MeteredRunner", vars: { D1Q_PLAN: "paid", D1Q_ADMIN_TOKEN: TOKEN } });
  try {
    await rig.migrate();
    for (const sql of crowd) await rig.db.sql(sql);
    succeeded(await rig.tick());
    await waitFor(rig, "SELECT max(ended_at) < unixepoch('subsec') * 1000 - 3000 AND count(ended_at) = count(*) FROM d1q_runs");
    return await measure(rig);
  } finally {
    await rig.stop();
  }
}

const wake = async (rig: Rig) => succeeded(await rig.request("/api/wake", { method: "POST", headers: { authorization: `Bearer ${TOKEN}` } }));

const waitFor = (rig: Rig, query: string) => until(query, () => rig.db.value(query), { pollMs: 50, giveUpMs: 180_000 });

const readByRunners = async (rig: Rig) => (await rig.send("rowsOfRunners")).read;
