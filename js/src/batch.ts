import type { Returned as AnyReturned } from "./around.ts";
import type { AttemptContext, BatchJob } from "./context.ts";
import { callback, fields, flag, optional, whole } from "./input/rules.ts";
import {
  type ChildOf,
  type Eventually,
  Handler,
  type InputOf,
  KIND_RULES,
  type KindOptions,
  type Run,
  type Settled,
} from "./job.ts";
import type { CheckRead, CheckWritten } from "./json-types.ts";
import { type Declaring, KIND_DEFAULTS, type KindDefaults } from "./new-job.ts";
import type { ResultOf } from "./outcome.ts";

export interface BatchOptions<Env, Input, Payload, Checkpoint, Returned, OnFailure, Progress>
  extends KindOptions<Env, Input, Payload, Checkpoint, OnFailure>,
    Pick<KindDefaults, "maxWait"> {
  /** The most jobs that `run` gets at once, up to 1,000. It takes those that are due. */
  size: number;
  /** Returns an outcome for each job, in their order, or one for all. Throwing is `retry(thrown)` for all. */
  run: (jobs: readonly BatchJob<Payload, Checkpoint>[], context: AttemptContext<Env, Progress>) => Returned;
  /** Declares that the handler changes nothing except through its effects, so its jobs never end `unknown`. */
  databaseOnly?: boolean;
}

type Each<Returned> = Returned extends readonly (infer One)[] ? One : Returned;

/** A kind of job whose function takes many jobs at once. Its timeout and reservations are those of a whole batch. */
export function batch<
  Returned extends Eventually<AnyReturned>,
  Env = Cloudflare.Env,
  Input = never,
  Payload = object,
  Checkpoint = unknown,
  OnFailure extends Settled = void,
  Progress = unknown,
  Defaults extends KindDefaults = Record<never, never>,
>(
  options: BatchOptions<Env, Input, Payload, Checkpoint, Returned, OnFailure, Progress> &
    Declaring<Defaults, keyof KindDefaults> &
    NoInfer<CheckRead<InputOf<Input, Payload>, "payload"> & CheckRead<Checkpoint, "checkpoint">> &
    NoInfer<CheckWritten<Progress, "progress">>,
): Handler<
  Env,
  NoInfer<InputOf<Input, Payload>>,
  ChildOf<Each<Awaited<Returned>> | Awaited<OnFailure>>,
  ResultOf<Each<Awaited<Returned>>, undefined>,
  NoInfer<Progress>,
  NoInfer<Declaring<Defaults, keyof KindDefaults>>
> {
  const rules = { ...KIND_RULES, ...KIND_DEFAULTS, size: whole(1, 1000), run: callback<Run>, databaseOnly: optional(flag) };
  const { run, schema, ...kind } = fields(rules)(options, "batch");
  return new Handler(run, schema, { ...kind, isWebhook: false });
}
