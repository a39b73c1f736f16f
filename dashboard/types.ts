// The answers in docs/api.md. Times are Unix milliseconds.
import type { JobState } from "../js/src/generated/model.ts";
import type { Count } from "./generated/api.ts";

export const STATES = ["pending", "succeeded", "failed", "unknown", "cancelled"] as const satisfies State[];
export type State = JobState;
export const PARTS_OF_PENDING = ["ready", "running", "scheduled", "blocked"] as const;

export type * from "./generated/api.ts";

export interface Page<T> {
  items: T[];
  next: string | null;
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

export interface Matching {
  jobs: Count;
  followers: Count;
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

export interface Limits {
  max_running: number | null;
  rate_limit: number | null;
  rate_period_ms: number | null;
}

/** What all the rows that match a queue make of it, with the names of those rows. */
export interface InEffect extends Limits {
  paused_by: string[];
  max_running_from: string | null;
  rate_from: string | null;
}

/** Its `paused` and its limits are those of its own row. */
export interface Queue extends Limits {
  name: string;
  paused: boolean;
  has_row: boolean;
  is_pattern: boolean;
  in_effect: InEffect;
  ready: Count;
  scheduled: Count;
  blocked: Count;
  running: number;
}

export interface Queues {
  queues: Queue[];
  next_cursor: string | null;
  complete: boolean;
  jobs_at_most: number;
}

export interface Schedule {
  name: string;
  cron: string | null;
  timezone: string;
  kind: string | null;
  queue: string;
  skip_if_pending: boolean;
  next_at: number | null;
  error: string | null;
  declared: boolean;
  paused: boolean;
  last_job: (Pick<Job, "id" | "state" | "attempts" | "finished_at" | "error"> & { slot: number }) | null;
}
