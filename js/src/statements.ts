// The statements that an application puts in its own batches, in whichever form its database library takes.
import type { Definition, Schedule } from "./definition.ts";
import { encode } from "./engine/encode.ts";
import { engine } from "./engine/instance.ts";
import type { EnqueueOptions, QueueChange } from "./generated/options.ts";
import { duration, fields, flag, json, listOf, object, optional, type Rule, type RulesFor, text, whole } from "./input/rules.ts";
import { jobRef, type JobRef } from "./job-record.ts";
import { type CheckedJob, enqueueOptions, type Frozen, type ListedJob } from "./new-job.ts";
import { asStatement } from "./sql.ts";

/** A statement from the engine. */
export interface Query {
  sql: string;
  params: unknown[];
}

/** Each gives a `Statement`, which does nothing until it is run. `First` is the arguments that come before its own. */
export interface Statements<Payloads, First extends unknown[], Statement> {
  /** A statement for your own batch. Nothing is enqueued until it is run. */
  enqueue<Kind extends keyof Payloads>(
    ...given: [...First, kind: Kind, payload: Frozen<Payloads[Kind]>, options?: EnqueueOptions]
  ): Statement;
  /** Statements that enqueue the jobs in order: one for each megabyte, however many jobs that is. */
  enqueueMany<Kind extends string = never>(
    ...given: [...First, jobs: readonly ListedJob<Payloads, Kind>[]]
  ): Statement[];
  /** A statement that cancels a job, unless it has succeeded. A handler that is running commits nothing. */
  cancel(...given: [...First, job: JobRef]): Statement;
  /** A statement that runs a job again now, unless it has succeeded or is running. */
  retry(...given: [...First, job: JobRef, options?: RetryOptions]): Statement;
  /** A statement that pauses or limits a queue, or each that matches a name such as `tenant-*`. What is left out stays as it is. */
  setQueue(...given: [...First, name: string, change: QueueChange]): Statement;
  /** A statement that adds a schedule, or changes the one with this name. A bad expression or zone throws at once. */
  setSchedule(...given: [...First, name: string, schedule: Schedule<Payloads> & { inEveryDatabase?: false }]): Statement;
  /** A statement that removes a schedule. The jobs that it has made stay. */
  removeSchedule(...given: [...First, name: string]): Statement;
  /** A statement that sends an event to the job with this idempotency key. It is kept until a wait takes it. */
  sendEvent(...given: [...First, job: { readonly key: string }, type: string, payload?: unknown, options?: EventOptions]): Statement;
}

export interface RetryOptions {
  /** The name of a step, race or map. It and all that ended after it run again, under new keys. */
  from?: string;
}

const retryOptions = fields({ from: optional(text) } satisfies RulesFor<RetryOptions>);

export interface EventOptions {
  /** While an event with this key is kept, sending another does nothing. */
  idempotencyKey?: string;
}

const eventOptions = fields({ idempotencyKey: optional(text) } satisfies RulesFor<EventOptions>);

const limit = <T>(rule: Rule<T>) => optional((value, name) => (value === null ? null : rule(value, name)));

const queueChange = fields({
  paused: optional(flag),
  maxRunning: limit(whole(1)),
  rateLimit: limit(whole(1)),
  ratePeriod: limit(duration),
} satisfies RulesFor<QueueChange>);

export function checkedJob({ newJob }: Definition, name: string, [kind, payload, options = {}]: unknown[]): CheckedJob {
  return { ...newJob({ kind, payload }, name), ...enqueueOptions(options, "options") };
}

/** `formOf` gets each call's first arguments, of which there are `first`, and says how to turn a query into a statement. */
export function statementsOf<Payloads, First extends unknown[], Statement>(
  definition: Definition,
  first: First["length"],
  formOf: (...first: First) => (query: Query) => Statement,
): Statements<Payloads, First, Statement> {
  const many =
    (wanted: (...given: unknown[]) => object) =>
    (...given: unknown[]) => {
      const form = formOf(...(given.slice(0, first) as First));
      const queries: Query[] = JSON.parse(engine().statements(encode(wanted(...given.slice(first)))));
      return queries.map((query) => form(asStatement(query)));
    };
  const one =
    (wanted: (...given: unknown[]) => object) =>
    (...given: unknown[]) =>
      many(wanted)(...given)[0] as Statement;
  const enqueue = (jobs: CheckedJob[]) => ({ enqueue: [definition.implied(jobs), jobs] });
  return {
    enqueue: one((...given) => enqueue([checkedJob(definition, "enqueue", given)])),
    enqueueMany: many((jobs) => enqueue(listOf(definition.newJob)(jobs, "jobs"))),
    cancel: one((job) => ({ cancel: jobRef(job, "job") })),
    retry: one((job, options = {}) => ({ retry: [jobRef(job, "job"), retryOptions(options, "retry").from ?? null] })),
    setQueue: one((name, change) => ({ setQueue: [text(name, "name"), queueChange(change, "setQueue")] })),
    setSchedule: one((name, given) => {
      const schedule = { name: text(name, "name"), ...definition.schedule(given, "setSchedule") };
      return { setSchedule: [definition.implied([schedule]), schedule] };
    }),
    removeSchedule: one((name) => ({ removeSchedule: text(name, "name") })),
    sendEvent: one((job, type, payload = null, options = {}) => ({
      sendEvent: {
        job: text(object(job, "job").key, "job.key"),
        type: text(type, "type"),
        payload: json(payload, "payload"),
        key: eventOptions(options, "options").idempotencyKey,
      },
    })),
  };
}
