// Generated from Rust by `npm run types`.
import type { Duration } from "../input/rules.ts";

export type EnqueueOptions = { 
/**
 * The unit of pausing and limiting.
 */
queue?: string, 
/**
 * Higher starts first.
 */
priority?: number, 
/**
 * Not before this moment.
 */
runAt?: Date, 
/**
 * Not before this long after the enqueue, by the database's clock. `runAt` overrides it.
 */
delay?: Duration, 
/**
 * No attempt starts after this moment.
 */
expiresAt?: Date, 
/**
 * No attempt starts later than this after the job is due. `expiresAt` overrides it.
 */
expiresIn?: Duration, 
/**
 * A small JSON object that the handler can read and children inherit. Its fields go over the queue's `meta`.
 */
meta?: object, 
/**
 * While a job with this key is kept, enqueueing another does nothing.
 */
idempotencyKey?: string, 
/**
 * Takes the place of the last job with this key.
 */
debounceKey?: string, 
/**
 * While a job with this key is pending or running, enqueueing another does nothing.
 */
uniqueKey?: string, 
/**
 * With 1, the job starts at most once.
 */
maxAttempts?: number, 
/**
 * How long an attempt may run, in place of its kind's timeout.
 */
timeout?: Duration, 
/**
 * Jobs that share this key run one at a time, in order.
 */
serialKey?: string, 
/**
 * Makes the job a member of a group.
 */
groupKey?: string, 
/**
 * Waits while a member of this group is pending, failed or unknown.
 */
afterGroup?: string, 
/**
 * Makes `afterGroup` wait only for pending members.
 */
despiteFailures?: boolean, };

export type Backoff = { 
/**
 * The wait before the first retry.
 */
delay: Duration, 
/**
 * How many times longer each wait is than the last: 2 by default, and 1 for a fixed wait.
 */
factor?: number, 
/**
 * The longest wait. The default is six hours, or `delay` if that is longer.
 */
max?: Duration, };

export type KindSettings = { 
/**
 * How long an attempt may run: five minutes, or 20 seconds for a webhook.
 */
timeout?: Duration, 
/**
 * The waits before its retries, in place of `D1Q_BACKOFF_MS`. A duration is the first of waits that double.
 */
backoff?: Duration | Backoff, 
/**
 * Fetches to set aside for each attempt. d1q counts them itself, so this is only for a very costly job, or for
 * requests that it cannot see.
 */
fetches?: number, 
/**
 * As `fetches`, for the handler's own calls to D1, KV, R2 or Durable Objects. Effects are free.
 */
calls?: number, 
/**
 * `false` keeps its jobs out of the 30 seconds that a `wake` has, for work that takes longer.
 */
wake?: boolean, 
/**
 * The queue of its jobs, unless an enqueue names another.
 */
queue?: string, 
/**
 * The priority of its jobs, unless an enqueue gives another.
 */
priority?: number, 
/**
 * How many attempts its jobs get, unless an enqueue says otherwise.
 */
maxAttempts?: number, 
/**
 * How long after they are due its jobs expire, unless an enqueue says otherwise.
 */
expiresIn?: Duration, };

export type ScheduleSettings = { cron: string, 
/**
 * An IANA name. The default is UTC.
 */
timezone?: string, queue?: string, 
/**
 * Makes no job for a slot while the schedule's last job is pending.
 */
skipIfPending?: boolean, 
/**
 * With several databases, makes a job in each of them. The default is in the first alone.
 */
inEveryDatabase?: boolean, };

export type StepOptions = { 
/**
 * How many attempts it may have, in place of the job's. With 1, a death or a timeout ends the job `unknown`.
 */
maxAttempts?: number, 
/**
 * The waits before its retries, in place of the job's. A duration is the first of waits that double.
 */
backoff?: Duration | Backoff, 
/**
 * How long each attempt may take, in place of the job's.
 */
timeout?: Duration, };

export type WaitOptions = { 
/**
 * The event's type, in place of the step's name.
 */
type?: string, 
/**
 * How long to wait. Without it, the job waits until the event comes.
 */
timeout?: Duration, };
