// The types of a handler's `step`.
import type { EnqueueOptions, StepOptions, WaitOptions } from "../generated/options.ts";
import type { Duration } from "../input/rules.ts";
import type { Schema } from "../input/schema.ts";
import type { Eventually, Handler } from "../job.ts";
import type { CheckWritten, Stored } from "../json-types.ts";
import type { CheckKind, ResultOfKind } from "../kinds.ts";
import type { AnyJob, Frozen } from "../new-job.ts";
import type { Outcome, ResultOf } from "../outcome.ts";
import type { StepContext } from "./work.ts";

/** What a handler gets of a value, or of a `done({ result })`. */
export type StepValue<Returned> = Stored<ResultOf<Awaited<Returned>, Exclude<Awaited<Returned>, Outcome<unknown>>>>;

/** The check stands beside the function. Within its return type, it would keep `null` from being inferred. */
type StepWork<Returned> = ((context: StepContext) => Eventually<Returned>) &
  NoInfer<CheckWritten<Exclude<Returned, Outcome<unknown>>, "value">>;

/** `Callee` is the child's handler, or else only its result. */
type Called<Callee> = Callee extends Handler<never, infer Input, unknown, infer Result>
  ? { job: Omit<AnyJob, "payload"> & { payload: Frozen<Input> }; result: Stored<Result> }
  : { job: AnyJob; result: Callee };

/** d1q decides when an undo runs and what its key is, so it has only these of a job's options. */
type UndoOptions = Pick<EnqueueOptions, "queue" | "priority" | "maxAttempts" | "timeout" | "meta">;

export type UndoJob<Kind extends string = string> = Pick<AnyJob, "kind" | "payload"> & UndoOptions & CheckKind<Kind>;

export interface DoOptions<Kind extends string = string> extends Omit<StepOptions, "undo"> {
  /** The job that reverses this step. It is enqueued if the step began and its job fails or is cancelled. */
  undo?: UndoJob<Kind>;
}

export interface EventWaitOptions<Payload = unknown> extends WaitOptions {
  /** Checks and types the payload. An event that does not fit is passed over. */
  schema?: Schema<unknown, Payload>;
}

export interface MapOptions<Item> {
  /** Names an item's branch, so it must be the same in every replay. Two items cannot share one. */
  key: (item: Item, index: number) => string | number;
  /** The most branches that are under way at once. */
  concurrency?: number;
}

type Branch = (step: Steps) => unknown;

/** A key that is written as a number is text at run time. */
type Winner<Branches extends Record<keyof Branches, Branch>> = {
  [Name in keyof Branches]-?: {
    winner: Name extends number ? `${Name}` : Name;
    value: Awaited<ReturnType<Branches[Name]>>;
  };
}[keyof Branches];

/**
 * Parts of a job that commit by themselves, or wait. After a wait, a retry or a death the handler runs again from the
 * top, and the steps that have ended answer from the database. They are matched by name, and a repeated name is counted.
 */
export interface Steps {
  /** Runs `work`, and gives its value once that has committed. To commit effects or children too, return `done(..)`. */
  do<Returned>(name: string, work: StepWork<Returned>): Promise<StepValue<Returned>>;
  do<Returned, Kind extends string = string>(
    name: string,
    options: DoOptions<Kind>,
    work: StepWork<Returned>,
  ): Promise<StepValue<Returned>>;
  /** Waits, with no claim and no slot. The time is stored at the first call. */
  sleep(name: string, duration: Duration): Promise<void>;
  /** As `sleep`, until a date, a time in Unix milliseconds or an ISO text. */
  sleepUntil(name: string, moment: Date | number | string): Promise<void>;
  /** Gives the job's oldest unused event of this type, or `undefined` after the timeout. */
  waitForEvent<Payload = unknown>(
    name: string,
    options?: EventWaitOptions<Payload> & { timeout?: never },
  ): Promise<{ payload: Payload }>;
  waitForEvent<Payload = unknown>(name: string, options?: EventWaitOptions<Payload>): Promise<{ payload: Payload } | undefined>;
  /** Enqueues a child and gives its result, or throws why there is none. `Kinds` or `call<typeof handler>` types both. */
  call<Callee = unknown, Kind extends string = string>(
    name: string,
    job: Called<Callee>["job"] & CheckKind<Kind>,
  ): Promise<Called<Callee>["result"] & ResultOfKind<Kind>>;
  /** Gives the first branch to end. The others begin no more steps, and their children are cancelled. */
  race<Branches extends Record<string, Branch>>(name: string, branches: Branches): Promise<Winner<Branches>>;
  /** Runs a branch for each item, and gives their results in the items' order. */
  map<Item, Returned>(
    name: string,
    items: Iterable<Item>,
    options: MapOptions<NoInfer<Item>>,
    branch: (item: NoInfer<Item>, step: Steps, index: number) => Returned,
  ): Promise<Awaited<Returned>[]>;
}
