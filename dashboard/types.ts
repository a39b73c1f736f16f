// The answers in docs/api.md. Times are Unix milliseconds.
import type { JobState } from "../js/src/generated/model.ts";
import type { Count, Job } from "./generated/api.ts";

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
