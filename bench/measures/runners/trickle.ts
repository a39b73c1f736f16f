import { setTimeout as sleep } from "node:timers/promises";
import { FleetRig } from "../../d1/fleet-rig.ts";
import { figure, type Row } from "../../figures.ts";

/** An object leaves memory after 10 s of rest, as it would between the events of a trickle. */
const REST_MS = 15_000;

/** What one event costs on Free, with all that follows from it. */
export function trickle(): Promise<Row[]> {
  return FleetRig.with({ D1Q_PLAN: "free" }, async (rig) => {
    // The first of each makes the objects and does upkeep that later ones skip.
    await rig.timedTick();
    await rig.enqueueAndWake();
    await rest(rig);
    return [
      ["The cost of an idle tick", await cost(rig, () => rig.timedTick())],
      ["The cost of one woken job, enqueue included", await cost(rig, () => rig.enqueueAndWake())],
    ];
  });
}

async function cost(rig: FleetRig, event: () => Promise<Record<"read" | "written", number>>): Promise<string> {
  const before = await usedByObjects(rig);
  const own = await event();
  await rest(rig);
  const after = await usedByObjects(rig);
  const more = (key: keyof typeof after) => after[key] - before[key];
  const objects = `${more("requests")} object requests, ${more("storageRows")} rows of object storage`;
  return `${objects}, ${figure(own.written + more("written"))} D1 rows written and ${figure(own.read + more("read"))} read`;
}

async function rest(rig: FleetRig): Promise<void> {
  await sleep(REST_MS);
  await rig.finish();
}

async function usedByObjects(rig: FleetRig) {
  const { requests, storageRows } = await rig.objects();
  return { requests, storageRows, ...(await rig.send("rowsOfRunners")) };
}
