// The statements that an application puts in its own batches, in whichever form its database library takes.
import type { EnqueueOptions } from "../generated/options.ts";
import * as store from "../generated/store.ts";
import { type Duration, duration, fields, flag, json, listOf, object, optional, type Rule, type RulesFor, text, whole } from "../input/rules.ts";
import { type JobRef, namedJob } from "../job-record.ts";
import type { Frozen, ListedJob } from "../new-job.ts";
import { asStatement, type Query, type Unsent } from "../sql.ts";
import { enqueueAll, enqueueOne } from "./enqueue.ts";
import { checkedJob, type Producer } from "./producer.ts";

/** Each gives a `Statement`, which does nothing until it is run. `First` is the arguments that come before its own. */
export interface Statements<Payloads, First extends unknown[], Statement> {
  /** A statement for your own batch. Nothing is enqueued until it is run. */
  enqueue<Kind extends keyof Payloads>(
    ...given: [...First, kind: Kind, payload: Frozen<Payloads[Kind]>, options?: EnqueueOptions]
  ): Statement;
  /** Statements that enqueue the jobs in order: one for each megabyte, however many jobs that is. */
  enqueueMany<Kind extends string = never>(
    ...given: [...First, jobs: readonly ListedJob<Payloads, Kind>[]]
  ): Unsent<Statement[]>;
  /** A statement that cancels a job, unless it has succeeded. A handler that is running commits nothing. */
  cancel(...given: [...First, job: JobRef]): Statement;
  /** A statement that runs a job again now, unless it has succeeded or is running. */
  retry(...given: [...First, job: JobRef, options?: RetryOptions]): Statement;
  /** A statement that pauses or limits a queue, or each that matches a name such as `tenant-*`. What is left out stays as it is. */
  setQueue(...given: [...First, name: string, change: QueueChange]): Statement;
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

export interface QueueChange {
  paused?: boolean;
  /** How many of its jobs may run at once. `null` lifts the limit. */
  maxRunning?: number | null;
  /** How many of its jobs may start in each `ratePeriod`. `null` lifts the limit. */
  rateLimit?: number | null;
  ratePeriod?: Duration | null;
}

const limit = <T>(rule: Rule<T>) => optional((value, name) => (value === null ? null : rule(value, name)));

const queueChange = fields({
  paused: optional(flag),
  maxRunning: limit(whole(1)),
  rateLimit: limit(whole(1)),
  ratePeriod: limit(duration),
} satisfies RulesFor<QueueChange>);

/** By the name of a method. Types do not reach JavaScript callers, so each checks what it is given. */
export type Queries = Record<string, (...given: unknown[]) => Query | Query[]>;

export function queriesOf(producer: Producer): Record<keyof Statements<unknown, [], Query>, Queries[string]> {
  return {
    enqueue: (...given) => enqueueOne(producer, checkedJob(producer, "enqueue", given)),
    enqueueMany: (jobs) => enqueueAll(producer, listOf(producer.newJob)(jobs, "jobs")),
    cancel: (job) => store.cancelNamed({ ...namedJob(job, "job"), ending: "cancelled" }),
    retry: (job, options = {}) => store.retryNamed({ ...namedJob(job, "job"), step: retryOptions(options, "retry").from?.trim() ?? null }),
    setQueue(name, change) {
      const queue = text(name, "name").trim();
      const { maxRunning, paused, rateLimit, ratePeriod } = queueChange(change, "setQueue");
      const changes = { max_running: maxRunning, paused, rate_limit: rateLimit, rate_period_ms: ratePeriod };
      return store.setQueue({ name: queue, changes: JSON.stringify(changes) });
    },
    removeSchedule: (name) => store.removeSchedule({ name: text(name, "name") }),
    sendEvent: (job, type, payload = null, options = {}) =>
      store.sendEvent({
        job_key: text(object(job, "job").key, "job.key"),
        event_type: text(type, "type").trim(),
        payload: json(payload, "payload"),
        key: eventOptions(options, "options").idempotencyKey ?? null,
      }),
  };
}

/** The same methods for another form of statement. `formOf` gets the `first` arguments of each call. */
export function inForm<Methods>(queries: Queries, first: 0 | 1, formOf: (...first: unknown[]) => (query: Query) => unknown): Methods {
  const method =
    (queriesFor: Queries[string]) =>
    (...given: unknown[]) => {
      const form = formOf(...given.slice(0, first));
      const made = queriesFor(...given.slice(first));
      return Array.isArray(made) ? made.map((query) => form(asStatement(query))) : form(asStatement(made));
    };
  return Object.fromEntries(Object.entries(queries).map(([name, queriesFor]) => [name, method(queriesFor)])) as Methods;
}
