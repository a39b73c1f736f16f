// Puts the limits under `fetch` and the bindings. It must be imported before the Worker under test.
import { env, ServiceStub } from "cloudflare:workers";
import { catchUp } from "./clock.ts";
import { current, Limits, type Sort } from "./limits.ts";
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
      // What it calls in turn, as D1 does a Fetcher, is the same request.
      const send = () => current.run(undefined, () => real.apply(self, args));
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

/** The events of one object share its limits, which begin again with an alarm or after a time of rest. */
export class LimitedObject {
  readonly #object: DurableObject;
  readonly #limits: Limits;
  #events = 0;

  constructor(object: DurableObject, env: Record<string, unknown>) {
    this.#object = object;
    this.#limits = new Limits(env);
  }

  fetch(request: Request) {
    if (this.#events === 0) this.#limits.renew();
    return this.#serve(() => this.#object.fetch(request));
  }

  alarm() {
    this.#limits.renew();
    return this.#serve(() => this.#object.alarm());
  }

  async #serve(event: () => unknown) {
    this.#events++;
    try {
      return await within(this.#limits, event);
    } finally {
      this.#events--;
    }
  }
}
