// A deployed clock stands still while code runs. I/O brings it up to date, and a timer moves it to that timer's time.
import { env } from "cloudflare:workers";
import { current, type Limits } from "./limits.ts";

const wallClock = Date.now;
let burntMs = 0;

const trueTime = () => wallClock() + burntMs;

export function catchUp(limits: Limits) {
  if (env.RIG_FROZEN_CLOCK) limits.now = trueTime();
}

/** Handlers call it as a global, to spend CPU time that passes at once. D1's own clock does not see it. */
function burn(ms: number) {
  burntMs += ms;
  current.getStore()?.spendCpu(ms);
}

function freeze() {
  const startTimer = setTimeout;
  Date.now = () => current.getStore()?.now ?? trueTime();
  const frozenTimeout = (callback: (...args: unknown[]) => void, ms = 0, ...args: unknown[]) => {
    const [limits, due] = [current.getStore(), Date.now() + ms];
    const ring = () => {
      if (limits) limits.now = Math.max(limits.now, due);
      callback(...args);
    };
    return startTimer(ring, Math.max(0, due - trueTime()));
  };
  Object.assign(globalThis, { setTimeout: frozenTimeout, burn });
}

if (env.RIG_FROZEN_CLOCK) freeze();
