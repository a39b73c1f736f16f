// Puts the limits under `fetch` and the bindings. It must be imported before the Worker under test.
import { env, ServiceStub } from "cloudflare:workers";
import { catchUp } from "./clock.ts";
import { depthOf, oneDeeper } from "./depth.ts";
import { current, Limits, type Sort } from "./limits.ts";
import { countStorageRows, type ObjectState, objectUsage, stubs } from "./objects.ts";
import { type Binding, Connection } from "./wrapped-d1.ts";

type Methods = Record<string, (...args: unknown[]) => unknown>;

const SERVICES: Record<string, string[]> = {
  KvNamespace: ["get", "getWithMetadata", "put", "delete", "list"],
  R2Bucket: ["head", "get", "put", "delete", "list"],
  WorkerQueue: ["send", "sendBatch"],
};

function limit(owner: object, names: string[], sort: Sort, { takesConnection = true } = {}) {
  for (const name of names) {
    const real = (owner as Methods)[name];
    const limited = async (limits: Limits, self: unknown, args: unknown[]) => {
      limits.count(sort);
      const given = stubs.has(self as object) ? oneDeeper(limits.depth, args) : args;
      // What it calls in turn, as D1 does a Fetcher, is the same request.
      const send = () => current.run(undefined, () => real.apply(self, given));
      try {
        return await (takesConnection ? limits.onConnection(send) : send());
      } finally {
        catchUp(limits);
      }
    };
    (owner as Methods)[name] = function (...args) {
      const limits = current.getStore();
      return limits ? limited(limits, this, args) : real.apply(this, args);
    };
  }
}

const prototypeOf = (binding: unknown): object => (binding as object).constructor.prototype;

limit(globalThis, ["fetch"], "fetch");
// Whether a call to a Durable Object takes a connection is not known.
limit(ServiceStub.prototype, ["fetch"], "service", { takesConnection: false });
// Above the faults, so that a call which is dropped still counts, and one which hangs keeps its connection.
limit(Connection.prototype, ["batch"], "query");
for (const [name, binding] of new Map(Object.values(env).map((value) => [value?.constructor.name ?? "", value]))) {
  if (name in SERVICES) limit(prototypeOf(binding), SERVICES[name], "service");
  if (name !== "D1Database") continue;
  const db = binding as Binding;
  limit(prototypeOf(db), ["exec"], "query");
  limit(prototypeOf(db.withSession()), ["batch"], "query");
  limit(prototypeOf(db.prepare("")), ["all", "run", "first", "raw"], "query");
}

export function within<T>(limits: Limits, work: () => T): T {
  catchUp(limits);
  return current.run(limits, work);
}

export interface DurableObject {
  fetch(request: Request): unknown;
  alarm(): unknown;
}

export type ObjectClass = new (state: ObjectState, env: object) => DurableObject;

/**
 * The events of one object share its limits, which begin again with an alarm or after a time of rest. All its calls have
 * the depth of its newest event, so one deep request makes the calls of a live alarm fail too.
 */
export class LimitedObject {
  readonly #object: DurableObject;
  readonly #limits: Limits;
  #events = 0;

  constructor(Class: ObjectClass, state: ObjectState, env: Record<string, unknown>) {
    countStorageRows(state);
    this.#object = new Class(state, env);
    this.#limits = new Limits(env);
  }

  fetch(request: Request) {
    if (this.#events === 0) this.#limits.renew();
    return this.#serve(depthOf(request), () => this.#object.fetch(request));
  }

  alarm() {
    this.#limits.renew();
    return this.#serve(1, () => this.#object.alarm());
  }

  async #serve(depth: number, event: () => unknown) {
    this.#limits.depth = depth;
    objectUsage.deepest = Math.max(objectUsage.deepest, depth);
    objectUsage.requests++;
    this.#events++;
    try {
      return await within(this.#limits, event);
    } finally {
      this.#events--;
    }
  }
}
