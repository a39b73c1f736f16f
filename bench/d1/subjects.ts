import { ScriptError } from "../../scripts/bootstrap/shell.js";
import { until } from "../checks.ts";
import { type Drained, POLL_MS, type Subject, type Trial, type Waiting } from "../subject.ts";
import { WEBHOOKS_AT_ONCE } from "../workloads.ts";
import { insertJobs } from "./jobs.ts";
import { D1Q } from "./programs.ts";
import { Rig, total } from "./rig.ts";

const MAX_WAVES = 20;
const PENDING = "state = 'pending'";

export function d1q(rig: Rig): Subject {
  return {
    name: "d1q",
    drain: (trial) => drain(rig, trial, trial.workload === "webhook" ? { D1Q_CONCURRENCY: WEBHOOKS_AT_ONCE } : {}),
    waits: { "`wake`": (url) => waking(rig, url), [`\`D1Q_POLL_MS = ${POLL_MS}\``]: polling },
  };
}

export function recipe(rig: Rig): Subject {
  return {
    name: "recipe",
    drain: (trial) => drain(rig, trial, trial.workload === "webhook" ? { LANES: WEBHOOKS_AT_ONCE } : {}),
    waits: {},
  };
}

async function drain(rig: Rig, { workload, jobs, runs, webhookUrl }: Trial, vars: object): Promise<Drained> {
  await rig.reset();
  const enqueue = await rig.sql(insertJobs(workload, jobs, webhookUrl));
  const ticks = [];
  let ms = 0;
  for (let wave = 0; await rig.hasJobs(PENDING); wave++) {
    if (wave === MAX_WAVES) throw new ScriptError(`jobs are still pending after ${MAX_WAVES} ticks`);
    const started = performance.now();
    ticks.push(...(await Promise.all(Array.from({ length: runs }, () => rig.tick(vars)))));
    ms += performance.now() - started;
  }
  return {
    ms,
    calls: total(ticks).calls,
    rows: total([enqueue, ...ticks]),
    // A no-op leaves no trace but its row.
    ran: (await rig.sql("SELECT id - 1 FROM d1q_jobs WHERE state = 'succeeded' AND attempts = 1")).values,
    effects: (await rig.sql("SELECT n FROM effects")).values,
  };
}

async function waking(rig: Rig, url: string): Promise<Waiting> {
  await rig.reset();
  return {
    enqueue: async (n) => void (await rig.send("enqueue", { url, n, wake: true })),
    callsBeforeStart: async () => (await rig.send<{ callsBeforeStart: number }>("woken")).callsBeforeStart,
    stop: () => until("the last job to settle", async () => !(await rig.hasJobs(PENDING))),
  };
}

/** On a workerd of its own, since nothing else ends a polling run early. */
async function polling(url: string): Promise<Waiting> {
  const rig = new Rig(D1Q);
  await rig.reset();
  const run = Promise.allSettled([rig.tick({ D1Q_POLL_MS: POLL_MS })]);
  return {
    enqueue: async (n) => void (await rig.send("enqueue", { url, n })),
    stop: async () => void (await Promise.all([rig.stop(), run])),
  };
}
