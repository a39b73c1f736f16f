import { describe } from "./input/describe.ts";
import { type Duration, duration, fields, json, listOf, optional, type Rule } from "./input/rules.ts";
import type { CheckWritten } from "./json-types.ts";
import type { AnyJob, CheckedJob } from "./new-job.ts";
import { type Sql, statement, type Statement } from "./sql.ts";
import type { Delivery } from "./webhook.ts";

/** What commits with a job's success or checkpoint: all of it, exactly once, or none. */
export interface Commit<Child extends AnyJob> {
  /** Writes to the queue's own database. */
  effects?: readonly Statement[];
  /** Child jobs. One without a key gets a key made from its parent's. */
  enqueue?: readonly Child[];
}

/** An outcome as the engine reads it. A user's values are JSON text. */
export type Answer =
  | { done: { result?: string; checkpoint?: string; after?: number; effects?: Sql[]; enqueue?: CheckedJob[] } }
  | { retry: { error: string; after?: number } }
  | { fail: { error: string } }
  | { unknown: { error: string } }
  | { send: Delivery };

type Check = (newJob: Rule<CheckedJob>, result: Rule<string>) => Answer;

/** How an attempt ended. Made by `done`, `continueFrom`, `retry`, `fail` or `unknown`. */
export class Outcome<Child = never, Result = unknown> {
  /** Only a type, by which `defineQueue` checks the children's payloads. */
  declare readonly children?: Child;
  /** Only a type, for the value of a step or the result of a call. */
  declare readonly results?: [Result];
  /** Put off until the handler returns. Thrown inside it, a mistake would be retried, with all the work before it. */
  readonly #check: Check;
  readonly #error: unknown;

  constructor(check: Check, error?: unknown) {
    this.#check = check;
    this.#error = error;
  }

  /** Unlike `instanceof`, this runs none of the value's own code. */
  static is(value: unknown): value is Outcome<unknown> {
    return typeof value === "object" && value !== null && #check in value;
  }

  /** What was given to `retry` or `fail`. */
  static errorOf(outcome: Outcome<unknown>): unknown {
    return outcome.#error;
  }

  static answer(outcome: Outcome<unknown>, newJob: Rule<CheckedJob>, result: Rule<string>): Answer {
    return outcome.#check(newJob, result);
  }
}

/** An outcome with no result. It can stand for any other and any other for it, yet a union keeps the two apart. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- nothing else is assignable both ways
export interface Resultless<Child = never> extends Outcome<Child, any> {
  readonly hasNoResult?: true;
}

/** The result of the outcomes among `Returned`. Anything else in it becomes `Otherwise`. */
export type ResultOf<Returned, Otherwise> =
  Returned extends Outcome<unknown, infer Result> ? ("hasNoResult" extends keyof Returned ? never : Result) : Otherwise;

const commitRules = (newJob: Rule<CheckedJob>) => ({
  effects: optional(listOf(statement)),
  enqueue: optional(listOf(newJob)),
});

/** The job has succeeded. `result` is stored in its row, as JSON. */
export function done<const Child extends AnyJob = never, Result = undefined>(
  // From an optional field alone, TypeScript would infer the result without its `undefined`.
  commit: Commit<Child> &
    ({ result: Result } | { result?: Result }) & { result?: NoInfer<CheckWritten<Result, "result">> } = {},
): Outcome<NoInfer<Child>, NoInfer<Result>> {
  return new Outcome((newJob, result) => ({
    done: fields({ result: optional(result), ...commitRules(newJob) })(commit, "done"),
  }));
}

/** The job has more to do. It runs again with this checkpoint, `after` a delay if given, and spends no attempt. */
export function continueFrom<
  const Child extends AnyJob = never,
  Checkpoint extends NonNullable<unknown> = NonNullable<unknown>,
>(
  checkpoint: Checkpoint & NoInfer<CheckWritten<Checkpoint, "checkpoint">>,
  commit: Commit<Child> & { after?: Duration } = {},
): Resultless<NoInfer<Child>> {
  return new Outcome((newJob) => {
    const rest = fields({ after: optional(duration), ...commitRules(newJob) })(commit, "continueFrom");
    return { done: { checkpoint: json(checkpoint, "checkpoint"), ...rest } };
  });
}

/** Try again, if attempts remain: `after` this long, or else after the backoff. */
export function retry(error: unknown, options: { after?: Duration } = {}): Resultless {
  const check = () => ({ retry: { error: describe(error), ...fields({ after: optional(duration) })(options, "retry") } });
  return new Outcome(check, error);
}

/** Trying again cannot help. The job ends `failed`. */
export function fail(error: unknown): Resultless {
  return new Outcome(() => ({ fail: { error: describe(error) } }), error);
}

/** The work may have happened and must not be repeated. The job ends `unknown`, for a person to decide. */
export function unknown(error: unknown): Resultless {
  return new Outcome(() => ({ unknown: { error: describe(error) } }));
}
