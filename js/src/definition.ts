import type { Around } from "./around.ts";
import { type Builtin, type BuiltinPayloads, BUILTINS } from "./builtins.ts";
import { metaReader, type Producer } from "./client/producer.ts";
import { encode } from "./input/encode.ts";
import type { Alert } from "./generated/model.ts";
import type { ScheduleSettings } from "./generated/options.ts";
import {
  callback,
  fields,
  flag,
  listOf,
  object,
  oneOf,
  optional,
  recordOf,
  refuse,
  type Rule,
  type RulesFor,
  text,
} from "./input/rules.ts";
import { Handler, type TypesOf } from "./job.ts";
import type { Stored } from "./json-types.ts";
import { type KindAndPayload, type KindDefaults, type LooseJob, type NewJob, newJobOf, payload } from "./new-job.ts";

export interface QueueOptions<Env, Jobs, Builtins extends Builtin> {
  /** The database that holds the queue. Leave it out for the bindings in `D1Q_DATABASES`, or else `DB`. */
  db?: (env: Env) => D1Database;
  /** A `job`, a `batch` or a `webhook` for each kind. */
  jobs: Jobs;
  /** Wraps each attempt of those, and each `onFailure`. Without it, what they throw is logged with its stack. */
  around?: Around<Env>;
  /** Called at each enqueue, for the `meta` of its jobs: a small JSON object, such as the current trace. */
  meta?: () => object | null | undefined;
  /** The built-in kinds to run as well. */
  builtins?: readonly Builtins[];
  /** By name. Each tick keeps `d1q_schedules` in step with these. */
  schedules?: NoInfer<Record<string, Schedule<PayloadsOf<Jobs, Builtins>>>>;
  /** The kind that gets an `Alert` from each run in which jobs end `failed` or `unknown`. */
  alerts?: NoInfer<{ [Kind in keyof Jobs]: Alert extends TypesOf<Jobs[Kind]>["input"] ? Kind : never }[keyof Jobs]>;
  /** `false` makes its own runs even if `D1Q_RUNNERS` is bound. Runners serve one queue, so a Worker's others need it. */
  runners?: boolean;
}

/** One job for each slot of a five-field crontab expression. */
export type Schedule<Payloads> = KindAndPayload<Payloads> & ScheduleSettings;

/** The payload type of each kind. */
export type PayloadsOf<Jobs, Builtins extends Builtin> = {
  [Kind in keyof Jobs | Builtins]: Kind extends keyof Jobs
    ? TypesOf<Jobs[Kind]>["input"]
    : BuiltinPayloads[Kind & Builtin];
};

/** A job with no result has `null` in its row. */
type Column<Value> = Value extends undefined | void ? null : Stored<Value>;

/** The types of each kind's `result` and `progress`, as they are read back. */
export type OutputsOf<Jobs> = {
  [Kind in keyof Jobs]: { result: Column<TypesOf<Jobs[Kind]>["result"]>; progress: Column<TypesOf<Jobs[Kind]>["progress"]> };
};

/** A handler whose type is annotated may have any. */
type DefaultsOfKind<Job> = unknown extends TypesOf<Job>["defaults"] ? KindDefaults : TypesOf<Job>["defaults"];

/** The defaults of each kind that may have any. */
export type DefaultsOf<Jobs> = {
  [Kind in keyof Jobs as [keyof DefaultsOfKind<Jobs[Kind]>] extends [never] ? never : Kind]: DefaultsOfKind<Jobs[Kind]>;
};

/** What is wrong with a child, in words. One whose type is `unknown` is checked only at run time. */
type Misfit<Child, Payloads> = Child extends { kind: infer Kind extends string }
  ? string extends Kind
    ? Child extends LooseJob<Payloads>
      ? never
      : "enqueues a payload that fits no kind"
    : Kind extends keyof Payloads
      ? Omit<Child, "kind"> & { kind: Kind } extends NewJob<Payloads>
        ? never
        : `enqueues ${Kind} with the wrong payload`
      : `enqueues ${Kind}, which is not a kind of this queue`
  : never;

type Complaint<Message> = [Message] extends [never] ? unknown : Message;

/** A handler cannot see the queue that it is part of, so its children are checked where it is given its kind. */
export type CheckChildren<Jobs, Builtins extends Builtin> = {
  [Kind in keyof Jobs]: Complaint<Misfit<TypesOf<Jobs[Kind]>["child"], PayloadsOf<Jobs, Builtins>>>;
};

let defined = 0;

/** A queue's options, checked. */
export interface Definition extends Producer {
  readonly around: Around<unknown> | undefined;
  /** In the order of the declaration's kinds. */
  readonly handlers: readonly Handler[];
  readonly jobs: Readonly<Record<string, Handler>>;
  readonly schedule: Rule<{ kind: string }>;
  /** What the engine adds to these jobs, if they are enqueued now: their kinds' defaults, and the queue's meta. */
  implied(jobs: readonly { kind: string }[]): object;
  /** All the rest, for the engine. */
  readonly declaration: string;
  /** Tells its `db` from that of another definition, so that they share neither runs nor runners. */
  readonly identity: string;
}

const handler: Rule<Handler> = (value, name) =>
  value instanceof Handler ? value : refuse(name, "made by job(), batch() or webhook()", value);

const queueOptions = fields({
  db: optional(callback<NonNullable<Definition["db"]>>),
  jobs: recordOf(handler),
  around: optional(callback<Around<unknown>>),
  meta: optional(callback<() => unknown>),
  builtins: optional(listOf(oneOf(BUILTINS))),
  schedules: optional(object),
  alerts: optional(text),
  runners: optional(flag),
});

export function define(options: unknown): Definition {
  const { db, jobs, around, meta, builtins = [], schedules = {}, alerts, runners } = queueOptions(options, "defineQueue");
  const kinds = [...Object.keys(jobs), ...builtins];
  const schedule = fields({
    kind: oneOf(kinds),
    cron: text,
    payload,
    timezone: optional(text),
    queue: optional(text),
    skipIfPending: optional(flag),
    inEveryDatabase: optional(flag),
  } satisfies RulesFor<ScheduleSettings & { kind: string; payload: object }>);
  const declared = Object.entries(jobs).map(([name, { kind }]) => ({ name, ...kind }));
  const currentMeta = metaReader(meta, "defineQueue");
  const implied: Definition["implied"] = (given) => {
    const names = new Set(given.map(({ kind }) => kind));
    return { kinds: declared.filter(({ name }) => names.has(name)), meta: currentMeta() };
  };
  const declaration = encode({
    kinds: declared,
    builtins,
    schedules: Object.entries(schedules).map(([name, given]) => ({ name, ...schedule(given, `schedules.${name}`) })),
    alerts: optional(oneOf(kinds))(alerts, "alerts"),
    runners,
  });
  const [handlers, identity] = [Object.values(jobs), `#${++defined}`];
  const producer: Producer = { db, newJob: newJobOf(oneOf(kinds)), defaultsOf: (kind) => jobs[kind]?.kind, currentMeta };
  return { ...producer, jobs, around, handlers, schedule, implied, declaration, identity };
}
