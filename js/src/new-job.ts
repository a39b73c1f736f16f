import type { EnqueueOptions } from "./generated/options.ts";
import {
  duration,
  fields,
  flag,
  json,
  moment,
  object,
  oneOf,
  optional,
  type Rule,
  type RulesFor,
  text,
  whole,
} from "./input/rules.ts";

/** A job of any kind. The literal in the union keeps a kind from widening to `string` inside a `map`. */
export type AnyJob = EnqueueOptions & { kind: "" | (string & NonNullable<unknown>); payload?: unknown };

/** A kind with its payload, given the payload type of each kind. */
export type KindAndPayload<Payloads> = {
  [Kind in keyof Payloads]: { kind: Kind } & (Record<never, never> extends Payloads[Kind]
    ? { payload?: Frozen<Payloads[Kind]> }
    : { payload: Frozen<Payloads[Kind]> });
}[keyof Payloads];

/** A job to enqueue. */
export type NewJob<Payloads> = KindAndPayload<Payloads> & EnqueueOptions;

/** A job whose kind is known only at run time. Its payload must still fit one of the kinds. */
export type LooseJob<Payloads> = EnqueueOptions & { kind: string; payload?: Frozen<Payloads[keyof Payloads]> };

/** A job in a list. TypeScript widens the kinds in `[...list.map(..)]` to `string`, and then they are let through. */
export type ListedJob<Payloads, Kind> =
  | NewJob<Payloads>
  | ({ kind: Kind } & (string extends Kind ? LooseJob<Payloads> : never));

/** A payload is only read, so a readonly one will do. */
export type Frozen<T> = T extends string | number | boolean | Date
  ? T
  : T extends object
    ? { readonly [Key in keyof T]: Frozen<T[Key]> }
    : T;

/** What a kind can give the jobs that are enqueued from code. */
export const DEFAULTS = {
  queue: optional(text),
  priority: optional(whole(-(2 ** 31))),
  maxAttempts: optional(whole(1)),
  expiresIn: optional(duration),
};

export const jsonObject: Rule<string> = (value, name) => json(object(value, name), name);

const OPTIONS = {
  ...DEFAULTS,
  runAt: optional(moment),
  delay: optional(duration),
  idempotencyKey: optional(text),
  debounceKey: optional(text),
  uniqueKey: optional(text),
  expiresAt: optional(moment),
  meta: optional(jsonObject),
  timeout: optional(duration),
  serialKey: optional(text),
  groupKey: optional(text),
  afterGroup: optional(text),
  despiteFailures: optional(flag),
} satisfies RulesFor<EnqueueOptions>;

/** A job as the engine reads it, with its payload as JSON. */
export type CheckedJob = { kind: string; payload: string };

export const enqueueOptions = fields(OPTIONS);

export const payload: Rule<string> = (value = {}, name) => jsonObject(value, name);

export const newJobOf = (kinds: readonly string[]): Rule<CheckedJob> =>
  fields({ kind: oneOf(kinds), payload, ...OPTIONS });
