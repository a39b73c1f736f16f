// A wake that only asks the runners. Whatever becomes of it, the next tick finds the jobs.
import { describe } from "../input/describe.ts";
import { sleep } from "./calls.ts";
import { variable } from "./databases.ts";

/** Wakes that come closer together than this share a request. */
const GAP_MS = 100;
/** A request that is this late in leaving has lost its invocation, and is no longer relied on. */
const LATEST_MS = 1000;
const TIMEOUT_MS = 5000;
const UNBOUND = "D1Q_RUNNERS is not bound, so jobs wait for the next tick: bind it to the jobs Worker's runners with script_name";

/** One client's wakes of one database. One request cannot wait on another's I/O, so a wake relies only on one that is yet to leave. */
export class Waker {
  readonly #database: string;
  #bookedFor = -Infinity;
  #sentAt = -Infinity;

  constructor(database: string) {
    this.#database = database;
  }

  /** It never rejects. */
  async wake(env: object): Promise<void> {
    const now = Date.now();
    if (now < this.#bookedFor + LATEST_MS) return;
    const waitMs = Math.min(this.#sentAt + GAP_MS - now, GAP_MS);
    if (waitMs > 0) {
      this.#bookedFor = now + waitMs;
      await sleep(waitMs);
    }
    [this.#bookedFor, this.#sentAt] = [-Infinity, Date.now()];
    await this.#ask(env).catch((error) => console.error(JSON.stringify({ event: "wake_failed", database: this.#database, error: describe(error) })));
  }

  async #ask(env: object): Promise<void> {
    const binding: DurableObjectNamespace | undefined = Reflect.get(env, "D1Q_RUNNERS");
    if (!binding) throw new Error(UNBOUND);
    const jurisdiction = variable(env, "D1Q_JURISDICTION")?.trim().toLowerCase();
    const runners = jurisdiction ? binding.jurisdiction(jurisdiction as DurableObjectJurisdiction) : binding;
    const dispatcher = runners.get(runners.idFromName(`${this.#database}/dispatcher`));
    const body = JSON.stringify({ database: this.#database, message: "wake" });
    // A stub needs a URL, but sends the request to its object whatever that is.
    const response = await dispatcher.fetch("https://d1q.invalid/", { method: "POST", body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const answer = await response.text();
    if (!response.headers.has("d1q-runner")) throw new Error("the class bound to D1Q_RUNNERS is not d1q's runner");
    const problem: unknown = response.ok ? JSON.parse(answer).broken : answer;
    if (problem) throw new Error(String(problem));
  }
}
