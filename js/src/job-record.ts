// A job as an application names it and reads it.
import type { Added, JobColumns } from "./generated/model.ts";
import type { KnownKind } from "./kinds.ts";
import { object, type Rule, text, whole } from "./input/rules.ts";

/** A job's idempotency key or its id. What `add` or `get` gave will do. */
export type JobRef = { readonly key: string } | { readonly id: number };

/** What `add` gives. Its kind is only a type, by which `get` and `result` know what the job holds. */
export type AddedJob<Kind> = Added & { readonly types?: { kind: Kind & string } };

/** A job to read. Its kind, from `add` or given beside the key or id, only types the record. It is not a filter. */
export type TypedRef<Kind, Known> = JobRef & Pick<AddedJob<Kind>, "types"> & { readonly kind?: KnownKind<Kind, Known> };

/** A kind that is not among `Outputs` says nothing of its jobs. */
type Output<Outputs, Kind extends PropertyKey> = (Outputs & Record<PropertyKey, { result: unknown; progress: unknown }>)[Kind];

/** The record of a job of this kind. `Result` and `Progress` are the types that a caller gives by hand. */
export type RecordOf<Outputs, Kind extends PropertyKey, Result, Progress> = JobRecord<
  Result & Output<Outputs, Kind>["result"],
  Progress & Output<Outputs, Kind>["progress"]
>;

/** A job as it was read. Times are Unix milliseconds. */
export interface JobRecord<Result = unknown, Progress = unknown> extends JobColumns {
  payload: unknown;
  result: Result | null;
  /** What its handler last gave to `progress`. */
  progress: Progress | null;
  meta: Record<string, unknown> | null;
}

/** The key counts if there are both, since an id may be another job's after a restore. */
export const namedJob: Rule<{ id: number | null; key: string | null }> = (value, name) => {
  const { key, id } = object(value, name);
  if (key === undefined && id === undefined) throw new TypeError(`d1q: ${name} must be { key } or { id }`);
  const most = Number.MAX_SAFE_INTEGER;
  return key === undefined ? { id: whole(-most, most)(id, `${name}.id`), key: null } : { id: null, key: text(key, `${name}.key`) };
};
