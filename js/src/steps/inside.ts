// Tells by its async context whether code runs inside a step's work or inside a branch.
import { storage, workers } from "#engine/loader";
import { type Scope, withField } from "../meter/scope.ts";
import type { Branch } from "./branch.ts";

const PLACE = Symbol("d1q step");

/** A branch, or else a step's work, of the handler whose steps go through `channel`. */
interface Place {
  readonly channel: object;
  readonly branch?: Branch;
}

/** Runs `code` in the present async context, as code of `place`. Its requests are counted in `scope`. */
export function runInside<T>(place: Place, scope: Scope | undefined, code: () => T): T {
  return storage ? storage.run(place, code) : withField(workers!, scope, [PLACE, place], code);
}

export function placeIn(channel: object): Place | undefined {
  const place = (storage ? storage.getStore() : workers?.env[PLACE]) as Place | undefined;
  return place?.channel === channel ? place : undefined;
}
