import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 20;
/** Only ends a test that would otherwise hang. Nothing should come near it, however busy the machine. */
const GIVE_UP_MS = 60_000;

/** Polls `probe` until it gives something truthy, and returns that. */
export async function until(what, probe) {
  const deadline = Date.now() + GIVE_UP_MS;
  while (Date.now() < deadline) {
    const found = await probe();
    if (found) return found;
    await sleep(POLL_MS);
  }
  throw new Error(`gave up waiting for ${what}`);
}
