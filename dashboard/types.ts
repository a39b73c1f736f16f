// The answers in docs/api.md. Times are Unix milliseconds.
import type { JobState, Report } from "../js/src/generated/model.ts";
import type { Count } from "./generated/api.ts";

export const STATES = ["pending", "succeeded", "failed", "unknown", "cancelled"] as const satisfies State[];
export type State = JobState;
export const PARTS_OF_PENDING = ["ready", "running", "scheduled", "blocked"] as const;

export type * from "./generated/api.ts";

export interface Page<T> {
  items: T[];
  next: string | null;
}

export interface Minute {
  at: number;
  succeeded: number;
  retried: number;
  failed: number;
  unknown: number;
}

export interface KindCounts extends Omit<Minute, "at"> {
  kind: string;
  mean_ms: number | null;
  max_ms: number | null;
}

export interface Span {
  since: number;
  enqueued: number;
  ended: number;
  cancelled: Count;
}

export interface Overview {
  now: number;
  health: string;
  last_tick_at: number | null;
  paused: boolean;
  oldest_due_ms: number | null;
  counts: Record<"ready" | "running" | "scheduled" | "blocked" | "failed" | "unknown", Count>;
  totals: Record<string, number>;
  writes: { today: number; allowance: number | null };
  dead_runs: number;
  unhandled_kinds: string[];
  activity: Minute[];
  more_runs: boolean;
  kinds: KindCounts[];
  trend: Span[];
  runners: { runner: number; jobs: number }[];
  causes: {
    configuration: string | null;
    run_error: string | null;
    runner_error: string | null;
    lagging_job: number | null;
    overdue_schedule: string | null;
    bad_schedules: number;
    paused_queues: string[];
  };
}

export interface Filter {
  state?: string;
  kind?: string;
  queue?: string;
  search?: string;
  key?: string;
  debounce_key?: string;
  serial_key?: string;
  group_key?: string;
}

export interface JobSummary {
  id: number;
  kind: string;
  queue: string;
  state: State;
  idempotency_key: string;
  debounce_key: string | null;
  serial_key: string | null;
  group_key: string | null;
  payload_start: string;
  priority: number;
  attempts: number;
  max_attempts: number;
  version: number;
  error: string | null;
  created_at: number;
  /** Null while its steps wait for an event or a child, and for no time. */
  due_at: number | null;
  finished_at: number | null;
  may_have_taken_effect: boolean;
  /** Null unless it is pending. */
  part: (typeof PARTS_OF_PENDING)[number] | null;
  /** The queue or pattern whose pause or limit is its `waiting_reason`. */
  limited_by?: string;
  waiting_reason?: string;
  waiting_detail?: string;
}

export interface Job extends JobSummary {
  timeout_ms: number | null;
  after_group: string | null;
  payload: string;
  result: string | null;
  checkpoint: string | null;
  /** Anyone can write this column, so an entry may be any JSON. */
  history: unknown[];
  blocked_by?: number | null;
  progress: string | null;
  meta: string | null;
  expires_at: number | null;
  started_at: number | null;
  took_ms: number | null;
  claimed_at: number | null;
  unique_key: string | null;
  parent_id: number | null;
  mended_child_id: number | null;
  undoes: { job: { id: number }; step: string } | null;
  step: Pick<Step, "seq" | "name" | "sort" | "state" | "event_type"> | null;
}

export interface Step {
  seq: number;
  branch: string | null;
  name: string;
  nth: number;
  sort: "do" | "sleep" | "event" | "call";
  state: "waiting" | "started" | "succeeded" | "failed" | "abandoned" | "reopened";
  undo_state: "stored" | "due" | "enqueued" | "lost" | null;
  attempts: number;
  started_at: number;
  finished_at: number | null;
  wakes_at: number | null;
  event_type: string | null;
  child_id: number | null;
  is_current: boolean;
  error: string | null;
  value: string | null;
  value_bytes: number | null;
}

export type Relatives = Partial<Record<"line" | "group" | "after_group", Record<string, Count>>>;

export interface Run {
  id: string;
  source: string;
  runner: number | null;
  runner_error: string | null;
  error: string | null;
  status: "running" | "ended" | "dead";
  started_at: number;
  ended_at: number | null;
  report: Partial<Report> | null;
}

export interface Operation {
  id: string;
  applied: boolean | null;
  result: string | null;
  created_at: number | null;
}
