import type { EnqueueOptions } from "./generated/options.ts";
import { wellFormed } from "./input/encode.ts";
import {
  type Duration,
  duration,
  fields,
  flag,
  json,
  moment,
  object,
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

/** What a kind gives the jobs that are enqueued from code. */
export interface KindDefaults extends Pick<EnqueueOptions, "queue" | "priority" | "maxAttempts" | "expiresIn"> {
  /** Its jobs wait up to this long for others, unless they have a delay of their own. */
  maxWait?: Duration;
}

/** Intersected with a kind's options, this infers the defaults among them. */
export type Declaring<Defaults, Names = Exclude<keyof KindDefaults, "maxWait">> = { [Name in keyof Defaults & Names]: Defaults[Name] };

export const DEFAULTS = {
  queue: optional(text),
  priority: optional(whole(-(2 ** 31))),
  maxAttempts: optional(whole(1)),
  expiresIn: optional(duration),
};

export const KIND_DEFAULTS = { ...DEFAULTS, maxWait: optional(duration) } satisfies RulesFor<KindDefaults>;

const jsonObject: Rule<string> = (value, name) => json(object(value, name), name);

/** The engine reads its fields' names, to merge it with a parent's. */
export const meta: Rule<string> = (value, name) => wellFormed(jsonObject(value, name));

const OPTIONS = {
  ...DEFAULTS,
  runAt: optional(moment),
  delay: optional(duration),
  idempotencyKey: optional(text),
  debounceKey: optional(text),
  uniqueKey: optional(text),
  expiresAt: optional(moment),
  meta: optional(meta),
  timeout: optional(duration),
  serialKey: optional(text),
  groupKey: optional(text),
  afterGroup: optional(text),
  despiteFailures: optional(flag),
} satisfies RulesFor<EnqueueOptions>;

type Checked<Rules extends Record<string, Rule<unknown>>> = { [Name in keyof Rules]?: ReturnType<Rules[Name]> };

export type CheckedDefaults = Checked<typeof KIND_DEFAULTS>;

/** A job with its payload as JSON, and its times in milliseconds. */
export type CheckedJob = { kind: string; payload: string } & Checked<typeof OPTIONS>;

export const enqueueOptions = fields(OPTIONS);

export const payload: Rule<string> = (value = {}, name) => jsonObject(value, name);

export const newJobOf = (kind: Rule<string>): Rule<CheckedJob> => fields({ kind, payload, ...OPTIONS });
