import type { Definition } from "./definition.ts";
import { encode, engine } from "./engine/instance.ts";
import { listOf, object } from "./input/rules.ts";
import type { CheckedJob } from "./new-job.ts";

/** A statement from the engine. */
export interface Query {
  sql: string;
  params: unknown[];
}

export function enqueueOne({ newJob }: Definition, kind: unknown, payload: unknown, options: unknown = {}): Query {
  return queries([newJob({ ...object(options, "options"), kind, payload }, "enqueue")])[0] as Query;
}

export function enqueueAll({ newJob }: Definition, jobs: unknown): Query[] {
  return queries(listOf(newJob)(jobs, "jobs"));
}

function queries(jobs: CheckedJob[]): Query[] {
  return JSON.parse(engine().enqueue(encode(jobs)));
}
