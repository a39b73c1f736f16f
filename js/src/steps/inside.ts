// Tells code that runs inside a step's work from the handler's own, by its async context.
import { storage, workers } from "#engine/loader";
import { type Scope, withField } from "../meter/scope.ts";

const OWNER = Symbol("d1q step");

/** Runs `work` in the present async context, as work that belongs to `owner`. Its requests are counted in `scope`. */
export function runInside<T>(owner: object, scope: Scope | undefined, work: () => T): T {
  return storage ? storage.run(owner, work) : withField(workers!, scope, [OWNER, owner], work);
}

export function isInside(owner: object): boolean {
  return (storage ? storage.getStore() : workers?.env[OWNER]) === owner;
}
