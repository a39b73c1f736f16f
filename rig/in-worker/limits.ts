// What Cloudflare allows an invocation or a Durable Object, and local workerd does not enforce.
import { AsyncLocalStorage } from "node:async_hooks";

/** `service` is KV, R2, Queues, a Durable Object or a service binding. */
export type Sort = "query" | "service" | "fetch";

const CALLS = 1000;
const FETCHES = { free: 50, paid: 10_000 };
const CONNECTIONS = 6;
const CPU_MS = 30_000;
const DEPTH = 16;
const TOO_MANY = { calls: "Too many API requests by single Worker invocation.", fetches: "Too many subrequests." };
const TOO_DEEP = "Subrequest depth limit exceeded.";
const TOO_LONG = "Worker exceeded CPU time limit.";

/** The limits of the code that is running. A test's own SQL has none. */
export const current = new AsyncLocalStorage<Limits | undefined>();

/** Each distinct refusal in this isolate, since nobody waits for a Durable Object's alarm. */
export const allRefusals = new Set<string>();

export class Limits {
  /** `queued` is how many requests had to wait for a connection, and `cpuMs` is what `burn` was given. */
  readonly usage = { refusals: [] as string[], fetches: 0, queued: 0, cpuMs: 0 };
  /** When its last I/O ended, for a frozen clock. */
  now = 0;
  /** How many requests led to this code, its own included. */
  depth = 1;
  readonly #isPaid: boolean;
  readonly #waiting: (() => void)[] = [];
  #left = { calls: 0, fetches: 0, cpuMs: 0 };
  #open = 0;

  constructor(env: Record<string, unknown>) {
    this.#isPaid = String(env.D1Q_PLAN).trim().toLowerCase() === "paid";
    this.renew();
  }

  renew() {
    this.#left = { calls: CALLS, fetches: FETCHES[this.#isPaid ? "paid" : "free"], cpuMs: CPU_MS };
  }

  /** Throws Cloudflare's error if the request is one too many, or is made from too deep. */
  count(sort: Sort) {
    if (sort === "fetch") this.usage.fetches++;
    const pool = sort === "fetch" || (sort === "service" && this.#isPaid) ? "fetches" : "calls";
    const refusal = this.depth >= DEPTH ? TOO_DEEP : --this.#left[pool] < 0 && TOO_MANY[pool];
    if (!refusal) return;
    this.#refuse(refusal);
    throw new Error(refusal);
  }

  async onConnection<T>(send: () => T): Promise<T> {
    if (this.#open === CONNECTIONS) {
      this.usage.queued++;
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    } else this.#open++;
    try {
      return await send();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#open--;
    }
  }

  /** The overrun is only reported, since a script cannot be terminated from inside. */
  spendCpu(ms: number) {
    this.usage.cpuMs += ms;
    if ((this.#left.cpuMs -= ms) < 0) this.#refuse(TOO_LONG);
  }

  #refuse(error: string) {
    if (!this.usage.refusals.includes(error)) this.usage.refusals.push(error);
    allRefusals.add(error);
  }
}
