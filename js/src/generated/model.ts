// Generated from Rust by `npm run types`.

/**
 * What a run did.
 */
export type Report = { 
/**
 * Jobs claimed.
 */
claimed: number, 
/**
 * Of those, jobs taken over from a run whose lease had lapsed.
 */
reclaimed: number, 
/**
 * Jobs that succeeded.
 */
succeeded: number, 
/**
 * Checkpoints committed.
 */
continued: number, 
/**
 * Jobs that will be tried again.
 */
retried: number, 
/**
 * Jobs that failed for good.
 */
failed: number, 
/**
 * Jobs that ended `unknown`.
 */
unknown: number, 
/**
 * Jobs that were cancelled because they had expired.
 */
expired: number, 
/**
 * Jobs given back with no attempt spent, lost ones included.
 */
handed_back: number, 
/**
 * Jobs that were reclaimed, cancelled, edited or deleted while this run held them.
 */
lost_leases: number, 
/**
 * Batches whose outcome had to be looked up.
 */
uncertain_writes: number, 
/**
 * Calls to D1, apart from the handlers' own.
 */
calls: number, 
/**
 * Rows read by those calls.
 */
rows_read: number, 
/**
 * Rows written by those calls.
 */
rows_written: number, };

/**
 * The payload of a job of the kind given to [`alert_with`](crate::Queue::alert_with), and the body sent to `D1Q_ALERT_URL`.
 */
export type Alert = { 
/**
 * One line for a person. It holds none of a job's own text, so a chat service cannot take that for markup.
 */
text: string, 
/**
 * The run in which the jobs ended.
 */
run: string, 
/**
 * The first ten jobs that ended badly.
 */
jobs: Array<AlertedJob>, 
/**
 * Up to ten schedules that the run found to be bad. An alert lists jobs or schedules, and never both.
 */
schedules: Array<AlertedSchedule>, 
/**
 * How many more jobs or schedules there were.
 */
more: number, };

/**
 * A job in an [`Alert`].
 */
export type AlertedJob = { id: number, kind: string, queue: string, state: "failed" | "unknown", error: string, };

/**
 * A bad schedule in an [`Alert`].
 */
export type AlertedSchedule = { name: string, error: string, };

/**
 * A job that [`add`](crate::Queue::add) has stored, or found.
 */
export type Added = { 
/**
 * Its `id`.
 */
id: number, 
/**
 * Its `idempotency_key`.
 */
key: string, 
/**
 * False if a job had its idempotency key or its unique key before the call. This is then that job.
 */
isNew: boolean, };

/**
 * The `state` column.
 */
export type JobState = "pending" | "succeeded" | "failed" | "cancelled" | "unknown";

/**
 * A job as [`get`](crate::Queue::get) read it. Times are Unix milliseconds.
 */
export type JobColumns = { 
/**
 * Its `id`.
 */
id: number, 
/**
 * Its `idempotency_key`.
 */
key: string, 
/**
 * Its kind.
 */
kind: string, 
/**
 * Its queue.
 */
queue: string, 
/**
 * Whether it has ended, and how.
 */
state: JobState, 
/**
 * Whether a run holds it now.
 */
isRunning: boolean, 
/**
 * The attempts that have come to an end.
 */
attempts: number, 
/**
 * How many it may have.
 */
maxAttempts: number, 
/**
 * The last error.
 */
error: string | null, 
/**
 * When it was enqueued.
 */
createdAt: number, 
/**
 * When it was due, or its next attempt will be.
 */
dueAt: number, 
/**
 * When it ended.
 */
finishedAt: number | null, 
/**
 * When it expires.
 */
expiresAt: number | null, };
