import { setTimeout as sleep } from "node:timers/promises";

type Probe<T> = () => T | Promise<T>;

/** Polls `probe` until it gives something truthy, and returns that. Giving up only ends what would otherwise hang. */
export async function until<T>(what: string, probe: Probe<T>, patience?: Parameters<typeof poll>[1]) {
  const found = await poll(probe, patience);
  if (!found) throw new Error(`gave up waiting for ${what}`);
  return found;
}

/** As `until`, but it gives `undefined` when it gives up. */
export async function poll<T>(probe: Probe<T>, { pollMs = 20, giveUpMs = 60_000 } = {}) {
  const deadline = Date.now() + giveUpMs;
  while (Date.now() < deadline) {
    const found = await probe();
    if (found) return found;
    await sleep(pollMs);
  }
  return undefined;
}
