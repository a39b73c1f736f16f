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

/**
 * An integer of any size. D1 rounds the largest beyond what an `i64` holds.
 */
export type Integer = number;

export type Sort = "do" | "sleep" | "event" | "call";

export type StepState = "started" | "waiting" | "abandoned" | "succeeded" | "failed" | "reopened";

/**
 * A job in a list.
 */
export type JobSummary = { id: number, kind: string, queue: string, state: JobState, priority: Integer, idempotency_key: string, debounce_key: string | null, max_attempts: Integer, timeout_ms: Integer | null, serial_key: string | null, group_key: string | null, after_group: string | null, despite_failures: Integer, attempts: Integer, version: number, claim_token: Integer, slot: Integer | null, created_at: Integer, run_at: number | string | null, 
/**
 * Null while its steps wait for an event or a child, and for no time.
 */
due_at: Integer | null, finished_at: Integer | null, error: string | null, payload_start: string, 
/**
 * Null unless it is pending.
 */
part: "ready" | "running" | "scheduled" | "blocked" | null, may_have_taken_effect: boolean, 
/**
 * The job that waits for it now.
 */
parent_id: Integer | null, step: CurrentStep | null, waiting_reason?: string, waiting_detail?: string, 
/**
 * The job to blame.
 */
blocked_by?: number, 
/**
 * The row of `d1q_queues` to blame.
 */
limited_by?: string, };

/**
 * A step that waits, or else the last that was stored.
 */
export type CurrentStep = { seq: number, tag: string, name: string, sort: Sort, state: StepState, attempts: number, wakes_at: Integer | null, event_type: string | null, child_id: number | null, };

/**
 * The job that called another.
 */
export type Parent = { id: Integer, kind: string, state: JobState, };

/**
 * One job, with all its columns.
 */
export type Job = { id: number, kind: string, queue: string, state: JobState, priority: Integer, idempotency_key: string, debounce_key: string | null, max_attempts: Integer, timeout_ms: Integer | null, serial_key: string | null, group_key: string | null, after_group: string | null, despite_failures: Integer, attempts: Integer, version: number, claim_token: Integer, slot: Integer | null, created_at: Integer, run_at: number | string | null, 
/**
 * Null while its steps wait for an event or a child, and for no time.
 */
due_at: Integer | null, finished_at: Integer | null, error: string | null, payload_start: string, 
/**
 * Null unless it is pending.
 */
part: "ready" | "running" | "scheduled" | "blocked" | null, may_have_taken_effect: boolean, 
/**
 * The job that waits for it now.
 */
parent_id: Integer | null, step: CurrentStep | null, waiting_reason?: string, waiting_detail?: string, 
/**
 * The job to blame.
 */
blocked_by?: number, 
/**
 * The row of `d1q_queues` to blame.
 */
limited_by?: string, payload: string, result: string | null, checkpoint: string | null, progress: string | null, meta: string | null, 
/**
 * Anyone can write this column, so an entry may be any JSON.
 */
history: unknown[], unique_key: string | null, expires_at: Integer | null, started_at: Integer | null, took_ms: Integer | null, claimed_at: Integer | null, undoes: { job?: { id: number }, step: string } | null, parent: Parent | null, 
/**
 * The step that failed it or, if it is unknown, its first step in doubt.
 */
cause_seq: number | null, mended_child_id: Integer | null, };

export type Jobs = { jobs: Array<JobSummary>, next_cursor: string | null, };

/**
 * By `line`, `group` or `after_group`, the count of each part.
 */
export type Relatives = Partial<Record<"line" | "group" | "after_group", Record<string, Count>>>;

export type Step = { seq: number, tag: string, branch: string | null, name: string, nth: number, sort: Sort, 
/**
 * What its work is given, unless it has no work or is of an earlier round.
 */
key: string | null, state: StepState, status: StepState | "unknown" | "stopped", undo_state: "stored" | "due" | "enqueued" | "lost" | null, attempts: number, started_at: Integer, finished_at: Integer | null, wakes_at: Integer | null, event_type: string | null, 
/**
 * These four are of its child or of its undo.
 */
child_key: string | null, child_id: Integer | null, child_kind: string | null, child_state: JobState | null, is_current: boolean, error: string | null, value: string | null, value_bytes: number | null, };

export type Steps = { steps: Array<Step>, next_cursor: string | null, };

export type JobEvent = { id: Integer, type: string, 
/**
 * Its first 2,000 characters.
 */
payload: string, created_at: Integer, taken_at: Integer | null, 
/**
 * By the name of each wait that could not use it, the reason.
 */
passed_over: Record<string, unknown> | null, };

export type JobEvents = { events: Array<JobEvent>, 
/**
 * Whether more may be waiting than are listed.
 */
more: boolean, };

export type SentEvent = { is_new: boolean, 
/**
 * Another event, which stands in place of this one.
 */
standing?: JobEvent, };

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
