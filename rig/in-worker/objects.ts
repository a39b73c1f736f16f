// Notes how Durable Objects are reached and what they cost, which local workerd does not report.
import { env } from "cloudflare:workers";

interface Id {
  name?: string;
}

interface GetOptions {
  locationHint?: string;
}

interface Namespace {
  idFromName(name: string): Id;
  get(id: Id, options?: GetOptions): object;
  getByName(name: string, options?: GetOptions): object;
  jurisdiction(name: string): Omit<Namespace, "jurisdiction">;
}

export interface ObjectState {
  storage: Record<"put" | "setAlarm", (...args: unknown[]) => unknown>;
}

/** How an object was first got, which on Cloudflare decides where it lives for good. */
export interface Placement {
  name: string;
  locationHint?: string;
  jurisdiction?: string;
}

/** `requests` includes alarms, and `storageRows` is what `put` and `setAlarm` wrote. */
export const objectUsage = { requests: 0, storageRows: 0, deepest: 0 };
/** By jurisdiction and name, since Cloudflare has a separate object of each name in each jurisdiction. */
export const placements = new Map<string, Placement>();
export const stubs = new WeakSet<object>();

const jurisdictions = new WeakMap<Id, string>();

export function countStorageRows({ storage }: ObjectState) {
  for (const name of ["put", "setAlarm"] as const) {
    const real = storage[name];
    storage[name] = (...args) => {
      const hasEntries = name === "put" && typeof args[0] === "object";
      objectUsage.storageRows += hasEntries ? Object.keys(args[0] as object).length : 1;
      return real.apply(storage, args);
    };
  }
}

function notePlacements(prototype: Namespace) {
  const { get } = prototype;
  prototype.get = function (id, options) {
    const stub = get.call(this, id, options);
    const placement = { name: id.name ?? String(id), locationHint: options?.locationHint, jurisdiction: jurisdictions.get(id) };
    const key = JSON.stringify([placement.jurisdiction, placement.name]);
    if (!placements.has(key)) placements.set(key, placement);
    stubs.add(stub);
    return stub;
  };
  prototype.getByName = function (name, options) {
    return this.get(this.idFromName(name), options);
  };
}

/** Local workerd has no jurisdictions, so this one only marks its ids. They lead to the objects of the whole namespace. */
function jurisdiction(this: Namespace, jurisdictionName: string): ReturnType<Namespace["jurisdiction"]> {
  const idFromName = (name: string) => {
    const id = this.idFromName(name);
    jurisdictions.set(id, jurisdictionName);
    return id;
  };
  return { idFromName, get: (id, options) => this.get(id, options), getByName: (name, options) => this.get(idFromName(name), options) };
}

const namespace = Object.values(env).find((binding) => binding?.constructor.name === "DurableObjectNamespace");
if (namespace) {
  const prototype: Namespace = Object.getPrototypeOf(namespace);
  notePlacements(prototype);
  if (env.RIG_JURISDICTIONS) prototype.jurisdiction = jurisdiction;
}
