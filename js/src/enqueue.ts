import type { Definition } from "./definition.ts";
import { encode, engine } from "./engine/instance.ts";
import { listOf } from "./input/rules.ts";
import { type CheckedJob, enqueueOptions } from "./new-job.ts";

/** A statement from the engine. */
export interface Query {
  sql: string;
  params: unknown[];
}

export function enqueueOne({ newJob }: Definition, kind: unknown, payload: unknown, options: unknown = {}): Query {
  return queries([{ ...newJob({ kind, payload }, "enqueue"), ...enqueueOptions(options, "options") }])[0] as Query;
}

export function enqueueAll({ newJob }: Definition, jobs: unknown): Query[] {
  return queries(listOf(newJob)(jobs, "jobs"));
}

function queries(jobs: CheckedJob[]): Query[] {
  return JSON.parse(engine().enqueue(encode(jobs)));
}
