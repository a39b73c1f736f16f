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
