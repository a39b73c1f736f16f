// The API's answers, which are generated, and the dashboard's own types.
import type { JobState } from "../js/src/generated/model.ts";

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
