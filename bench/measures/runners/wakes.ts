// From a wake to the start of its job, on idle runners and beside loads that could hold it up.
import { setTimeout as sleep } from "node:timers/promises";
import type { Vars } from "../../../rig/rig.ts";
import { until } from "../../../rig/until.ts";
import { FleetRig, waited } from "../../d1/fleet-rig.ts";
import { median, percentile, type Row } from "../../figures.ts";

const IDLE_SAMPLES = 15;
const BUSY_SAMPLES = 50;
const REST_MS = 100;
const FREE = { D1Q_PLAN: "free" };

export function idleWake(): Promise<Row[]> {
  return FleetRig.with({}, async (rig) => {
    // The first wake makes the objects.
    await rig.wakeToStart();
    const samples = [];
    while (samples.length < IDLE_SAMPLES) {
      await rig.finish();
      await sleep(REST_MS);
      samples.push(await rig.wakeToStart());
    }
    return [["From wake to start on idle runners, median", waited(median(samples))]];
  });
}

export async function besideSteps(): Promise<Row[]> {
  return [await beside("one job with five parallel slow steps", {}, (rig) => startOne(rig, "wide", 5))];
}

export async function besideMegabytes(): Promise<Row[]> {
  return [await beside("one job with 4.5 MB of step values", {}, (rig) => startOne(rig, "large", 1))];
}

/** Long jobs are hardest when each comes after the last one's `D1Q_RUN_MS`, which by default would take six minutes. */
export async function besideLongJobs(): Promise<Row[]> {
  return [
    await beside("six long jobs, on Free", FREE, (rig) => startSix(rig, 0)),
    await beside("six long jobs that came 1.5 s apart, on Free with `D1Q_RUN_MS = 1000`", { ...FREE, D1Q_RUN_MS: 1000 }, (rig) => startSix(rig, 1500)),
  ];
}

export async function besideHungJobs(): Promise<Row[]> {
  return [await beside("one tenant's 400 hung jobs", {}, fillRunners)];
}

function beside(load: string, vars: Vars, start: (rig: FleetRig) => Promise<void>): Promise<Row> {
  return FleetRig.with(vars, async (rig) => {
    await start(rig);
    const samples: number[] = [];
    // One stall already decides the 99th percentile of so few.
    while (samples.length < BUSY_SAMPLES && !samples.includes(Infinity)) {
      samples.push(await rig.wakeToStart());
      await sleep(REST_MS);
    }
    return [`From wake to start beside ${load}, 99th percentile`, waited(percentile(samples, 99))];
  });
}

async function startOne(rig: FleetRig, kind: "wide" | "large", requests: number): Promise<void> {
  await rig.load(1, kind);
  await rig.timedTick();
  await until(`the ${kind} job's slow steps`, () => rig.heldAt.length >= requests);
}

async function startSix(rig: FleetRig, apartMs: number): Promise<void> {
  for (let n = 0; n < 6; n++) {
    await rig.load(1, "long");
    await rig.wake();
    await sleep(apartMs);
  }
  await untilNoMoreStart(rig);
}

async function fillRunners(rig: FleetRig): Promise<void> {
  await rig.load(400, "long", "tenant");
  await rig.timedTick();
  await untilNoMoreStart(rig);
}

async function untilNoMoreStart(rig: FleetRig): Promise<void> {
  await until("the load to settle", () => Date.now() - (rig.heldAt.at(-1) ?? Infinity) > 2000);
}
