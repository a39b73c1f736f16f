import { poll, until } from "../../../rig/until.ts";
import { FleetRig, GIVE_UP_MS, waited } from "../../d1/fleet-rig.ts";
import type { Row } from "../../figures.ts";

const JOBS = 60;

export async function deploy(): Promise<Row[]> {
  return [await recovery("tick", (rig) => rig.timedTick()), await recovery("wake", (rig) => rig.wake())];
}

/** The new isolate is cold, as it would be on Cloudflare. */
function recovery(event: string, send: (rig: FleetRig) => Promise<unknown>): Promise<Row> {
  return FleetRig.with({}, async (rig) => {
    await rig.load(JOBS, "long");
    await rig.timedTick();
    await until("every job to start", () => rig.heldAt.length === JOBS);
    await rig.deploy();
    const sentAt = Date.now();
    await send(rig);
    const lastAt = await poll(() => rig.heldAt[2 * JOBS - 1], { giveUpMs: GIVE_UP_MS });
    return [`From a deploy's first ${event} to all ${JOBS} jobs running again`, waited((lastAt ?? Infinity) - sentAt)];
  });
}
