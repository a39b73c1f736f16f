import type { AroundContext, FailureContext, JobContext, Undoes } from "./context.ts";
import type { KindSettings } from "./generated/options.ts";
import { backoff } from "./input/backoff.ts";
import { callback, duration, fields, flag, optional, type RulesFor, whole } from "./input/rules.ts";
import { schema, type Schema } from "./input/schema.ts";
import type { CheckRead, CheckWritten } from "./json-types.ts";
import { type CheckedDefaults, type Declaring, DEFAULTS, type KindDefaults } from "./new-job.ts";
import type { Outcome, ResultOf } from "./outcome.ts";

export interface KindOptions<Env, Input, Payload, Checkpoint, OnFailure> extends KindSettings {
  /** Checks the payload before each attempt. One that does not fit fails its job at once. */
  schema?: Schema<Input, Payload>;
  /** Runs when a job is about to end `failed` or `unknown`. Its effects and children commit with that end. */
  onFailure?: (payload: Payload, context: FailureContext<Env, Checkpoint>) => OnFailure;
}

export interface JobOptions<Env, Input, Payload, Checkpoint, Returned, OnFailure, Progress, Undone>
  extends KindOptions<Env, Input, Payload, Checkpoint, OnFailure> {
  /** Returning nothing is `done()`. Throwing is `retry(thrown)`. */
  run: (payload: Payload, context: JobContext<Env, Checkpoint, Progress> & { readonly undoes: Undone }) => Returned;
  /** Declares that the handler changes nothing except through its effects, so its job never ends `unknown`. */
  databaseOnly?: boolean;
}

export type Run = (payload: unknown, context: AroundContext<unknown>) => unknown;

/** What the engine is told of a kind. Only a batch has a `size`. */
interface DeclaredKind extends CheckedDefaults {
  readonly isWebhook: boolean;
  readonly size?: number;
}

/** A kind of job, for `defineQueue`. Made by `job`, `batch` or `webhook`. */
export class Handler<Env = never, Input = unknown, Child = unknown, Result = unknown, Progress = unknown, Defaults = unknown> {
  /** Only types: the environment it needs, its payload, the jobs it enqueues, its result, its progress and its defaults. */
  declare readonly types?: { env: (env: Env) => void; input: Input; child: Child; result: Result; progress: Progress; defaults: Defaults };
  readonly run: Run;
  readonly schema: Schema | undefined;
  readonly onFailure: Run | undefined;
  readonly kind: DeclaredKind & { readonly hasOnFailure: boolean };

  constructor(run: Run, schema: Schema | undefined, { onFailure, ...kind }: DeclaredKind & { onFailure?: Run }) {
    this.run = run;
    this.schema = schema;
    this.onFailure = onFailure;
    this.kind = { ...kind, hasOnFailure: onFailure !== undefined };
  }
}

export type TypesOf<Job> =
  Job extends Handler<never, infer Input, infer Child, infer Result, infer Progress, infer Defaults>
    ? { input: Input; child: Child; result: Result; progress: Progress; defaults: Defaults }
    : never;

/** Without a schema, a job is enqueued with what its handler takes. */
export type InputOf<Input, Payload> = [Input] extends [never] ? Payload : Input;

export type ChildOf<Returned> = Returned extends Outcome<infer Child> ? Child : never;

export type Eventually<T> = T | Promise<T>;

/** What a function that answers for one job returns. */
export type Settled = Eventually<Outcome<unknown> | void>;

export const KIND_RULES = {
  ...DEFAULTS,
  schema: optional(schema),
  timeout: optional(duration),
  backoff: optional(backoff),
  fetches: optional(whole(0)),
  calls: optional(whole(0)),
  wake: optional(flag),
  onFailure: optional(callback<Run>),
} satisfies RulesFor<KindOptions<never, never, never, never, never>>;

/** A kind of job that runs your function. */
export function job<
  Returned extends Settled,
  Env = Cloudflare.Env,
  Input = never,
  Payload = object,
  Checkpoint = unknown,
  OnFailure extends Settled = void,
  Progress = unknown,
  Undone extends Undoes | undefined = Undoes | undefined,
  Defaults extends KindDefaults = Record<never, never>,
>(
  options: JobOptions<Env, Input, Payload, Checkpoint, Returned, OnFailure, Progress, Undone> &
    Declaring<Defaults> &
    NoInfer<CheckRead<InputOf<Input, Payload>, "payload"> & CheckRead<Checkpoint, "checkpoint">> &
    NoInfer<CheckWritten<Progress, "progress">>,
): Handler<
  Env,
  NoInfer<InputOf<Input, Payload>>,
  ChildOf<Awaited<Returned | OnFailure>>,
  ResultOf<Awaited<Returned>, undefined>,
  NoInfer<Progress>,
  NoInfer<Declaring<Defaults>>
> {
  const { run, schema, ...kind } = fields({ ...KIND_RULES, run: callback<Run>, databaseOnly: optional(flag) })(
    options,
    "job",
  );
  return new Handler(run, schema, { ...kind, isWebhook: false });
}
