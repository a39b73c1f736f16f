// Generated from Rust by `npm run types`. Times are Unix milliseconds.
import type { JobState, Report } from "../../js/src/generated/model.ts";

/**
 * Counting stops at a cap.
 */
export type Count = { count: number, 
/**
 * Whether there are more than `count`.
 */
more: boolean, };

export type Matching = { jobs: Count, 
/**
 * The other pending jobs that follow their groups, which a cancel would let start.
 */
followers: Count, 
/**
 * Begins a change that covers no job enqueued after this count.
 */
cursor: string, };

/**
 * What one request of a bulk change did.
 */
export type Slice = { changed: number, next_cursor: string | null, 
/**
 * True if it has ended, and can have missed no job.
 */
complete: boolean, };

/**
 * What all the rows that match a queue make of it, with the names of those rows.
 */
export type InEffect = { paused_by: Array<string>, max_running: number | null, max_running_from: string | null, rate_limit: number | null, rate_period_ms: number | null, rate_from: string | null, };

/**
 * Its `paused` and its limits are those of its own row.
 */
export type Queue = { name: string, has_row: boolean, is_pattern: boolean, paused: boolean, max_running: number | null, rate_limit: number | null, rate_period_ms: number | null, in_effect: InEffect, running: number, ready: Count, scheduled: Count, blocked: Count, };

export type Queues = { queues: Array<Queue>, next_cursor: string | null, 
/**
 * False if a queue may be missing because counting stopped.
 */
complete: boolean, jobs_at_most: number, };

export type Removal = { 
/**
 * False if the queue had no row.
 */
removed: boolean, };

export type LastJob = { id: number, state: JobState, slot: number, attempts: number, finished_at: number | null, error: string | null, };

export type Schedule = { name: string, cron: string | null, timezone: string | null, kind: string | null, queue: string | null, skip_if_pending: boolean, paused: boolean, 
/**
 * Null until a tick has seen a new `cron` or `timezone`.
 */
next_at: number | null, last_slot: number | null, 
/**
 * What is wrong with the row as it now is.
 */
error: string | null, declared: boolean, last_job: LastJob | null, };

export type Schedules = { schedules: Array<Schedule>, next_cursor: string | null, };

/**
 * What came of running a schedule by hand.
 */
export type Firing = { is_new: boolean, 
/**
 * The job that this request made.
 */
job_id: number | null, schedule: Schedule, };
