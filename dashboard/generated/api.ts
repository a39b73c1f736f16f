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

export type Overview = { now: number, health: string, last_tick_at: number | null, paused: boolean, oldest_due_ms: number | null, counts: Counts, claims: Claims, totals: Totals, writes: Writes, dead_runs: number, unhandled_kinds: Array<string>, activity: Array<Minute>, 
/**
 * The last hour had more runs than were read.
 */
more_runs: boolean, kinds: Array<KindCounts>, trend: Array<Span>, runners: Array<BusyRunner>, causes: Causes, };

export type Counts = { ready: Count, 
/**
 * All that live runs hold.
 */
running: Count, scheduled: Count, blocked: Count, failed: Count, unknown: Count, };

/**
 * The jobs that runs hold.
 */
export type Claims = { 
/**
 * As many as live runs have slots for.
 */
at_work: number, 
/**
 * Live runs hold these too, with no slot for them.
 */
ahead: number, 
/**
 * Their runs have died or gone silent.
 */
stranded: number, };

export type BusyRunner = { runner: number, 
/**
 * All that its live runs hold.
 */
jobs: number, at_work: number, };

/**
 * Since the database was made.
 */
export type Totals = { succeeded: number, retried: number, failed: number, unknown: number, reclaimed: number, lost_leases: number, uncertain_writes: number, };

/**
 * In rows.
 */
export type Writes = { today: number, allowance: number | null, };

/**
 * What is stopping jobs.
 */
export type Causes = { configuration: string | null, run_error: string | null, runner_error: string | null, 
/**
 * Runs that died in the last 15 minutes.
 */
recent_deaths: number, lagging_job: number | null, overdue_schedule: string | null, bad_schedules: number, paused_queues: Array<string>, };

/**
 * The attempts that ended in one minute.
 */
export type Minute = { at: number, succeeded: number, retried: number, failed: number, unknown: number, };

/**
 * The jobs that came and went since a moment.
 */
export type Span = { since: number, enqueued: number, ended: number, cancelled: Count, };

/**
 * Times, calls and fetches are those of one attempt, and are null if none has ended.
 */
export type KindCounts = { kind: string, succeeded: number, retried: number, failed: number, unknown: number, 
/**
 * Attempts that were under way when their run died.
 */
crashes: number, 
/**
 * Those of them that ran with no other job beside them, so that each is one run.
 */
lone_crashes: number, mean_ms: number | null, max_ms: number | null, mean_calls: number | null, max_calls: number | null, mean_fetches: number | null, max_fetches: number | null, at_work: number, 
/**
 * Those at work that were claimed over a minute ago.
 */
long_running: number, 
/**
 * How long ago the oldest at work was claimed.
 */
longest_running_ms: number | null, };

export type Kinds = { kinds: Array<KindCounts>, since: number, };

export type Run = { id: string, source: string, runner: number | null, runner_error: string | null, error: string | null, status: "running" | "ended" | "dead", started_at: number, ended_at: number | null, 
/**
 * Its counts so far. Earlier releases stored fewer.
 */
report: Partial<Report> | null, };

export type Runs = { runs: Array<Run>, next_cursor: string | null, };

export type Operation = { id: string, 
/**
 * Null unless a record proves it.
 */
applied: boolean | null, 
/**
 * JSON text.
 */
result: string | null, created_at: number | null, };

export type Waking = { status: string, };

export type Databases = { databases: Array<string>, };
