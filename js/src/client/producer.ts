import { type Rule, optional } from "../input/rules.ts";
import { type CheckedDefaults, type CheckedJob, enqueueOptions, meta } from "../new-job.ts";

/** Which of several databases: the one that a key belongs in, or the one of a name. */
export type Choice = { readonly key: string } | { readonly name: string };

/** What a queue and a client both need in order to add, read and control jobs. */
export interface Producer {
  readonly db: ((env: unknown) => D1Database) | undefined;
  readonly choice?: Choice;
  readonly newJob: Rule<CheckedJob>;
  defaultsOf(kind: string): CheckedDefaults | undefined;
  /** The meta of the jobs that are enqueued now, as JSON. */
  currentMeta(): string | undefined;
}

/** `owner` is the function that was given `current` as its option `meta`. */
export function metaReader(current: (() => unknown) | undefined, owner: string): Producer["currentMeta"] {
  return () => optional(meta)(current?.() ?? undefined, `what ${owner}.meta returns`);
}

/** From the arguments of the method called `name`. */
export function checkedJob({ newJob }: Producer, name: string, [kind, payload, options = {}]: unknown[]): CheckedJob {
  return { ...newJob({ kind, payload }, name), ...enqueueOptions(options, "options") };
}
