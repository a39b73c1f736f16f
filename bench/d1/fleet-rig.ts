import { insertJobs } from "../../rig/jobs.ts";
import { HOLD, Receiver } from "../../rig/receiver.ts";
import type { Vars } from "../../rig/rig.ts";
import { poll } from "../../rig/until.ts";
import { figure } from "../figures.ts";
import { FLEET_APP } from "./programs.ts";
import { RunnersRig } from "./runners-rig.ts";

const HELD = "/held";
/** A start that takes longer is reported as Infinity, so that a stall does not hold up the benchmark. */
export const GIVE_UP_MS = 10_000;

export function waited(ms: number): string {
  return ms === Infinity ? `over ${GIVE_UP_MS / 1000} s` : `${figure(ms)} ms`;
}

/** The application in in-worker/fleet.js, and a receiver that answers only its quick jobs. */
export class FleetRig extends RunnersRig {
  readonly #receiver: Receiver;
  #quickJobs = 0;

  static async with<T>(vars: Vars, work: (rig: FleetRig) => Promise<T>): Promise<T> {
    const receiver = await Receiver.start(({ path }) => (path === HELD ? HOLD : {}));
    try {
      return await new FleetRig(vars, receiver).during(work);
    } finally {
      receiver.stop();
    }
  }

  constructor(vars: Vars, receiver: Receiver) {
    super(FLEET_APP, { vars });
    this.#receiver = receiver;
  }

  /** Enqueues jobs that never end, in a queue of their own if one is named. */
  async load(jobs: number, kind: "long" | "wide" | "large", queue = "default"): Promise<void> {
    const payload = `json_object('url', '${this.#receiver.url(HELD)}')`;
    await this.write(insertJobs(jobs, { kind: `'${kind}'`, queue: `'${queue}'`, payload }));
  }

  /** When each request of those jobs arrived. */
  get heldAt(): number[] {
    return this.#receiver.requestsTo(HELD).map(({ at }) => at);
  }

  override async wake(): Promise<void> {
    await this.timedRequest("/");
  }

  /** One request enqueues a quick job, which visits `path`, and wakes the queue. */
  enqueueAndWake(path = "/quick") {
    return this.timedRequest(`/?url=${this.#receiver.url(path)}`);
  }

  /** The milliseconds from a quick job's wake to its visit. */
  async wakeToStart(): Promise<number> {
    const path = `/quick/${this.#quickJobs++}`;
    const { body } = await this.enqueueAndWake(path);
    const arrival = await poll(() => this.#receiver.requestsTo(path)[0], { giveUpMs: GIVE_UP_MS });
    return arrival ? arrival.at - Number(body) : Infinity;
  }
}
