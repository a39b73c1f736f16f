// Runs a handler's steps in a test, through the engine's own replay, with no database.
import { answerTo, outcomeOfThrown, outcomeOfValue } from "../answer.ts";
import type { Attempt } from "../attempt.ts";
import { encode } from "../input/encode.ts";
import { runAsync } from "../engine/instance.ts";
import { callback, fields, json, listOf, optional, recordOf, type Rule, text } from "../input/rules.ts";
import type { CheckedJob } from "../new-job.ts";
import type { Sql } from "../sql.ts";

/** What a test has in store for a job's waits. */
export interface StepSupplies {
  /** Each goes to one wait of its type, in order. A wait that finds none times out. */
  events?: readonly { type: string; payload?: unknown }[];
  /** By kind: gives a called child's result or outcome, or throws to fail it. */
  children?: Record<string, (payload: never) => unknown>;
}

/** A step that a handler has begun. */
export interface TestStep {
  name: string;
  /** The races and maps that it is in, such as `"resize"/"7"`. */
  branch?: string;
  /** How often its work ran, or its child was called. */
  attempts: number;
  /** Its value, its event's payload, its child's result or the winner of its race. */
  value?: unknown;
  error?: string;
  effects: Sql[];
  enqueue: { kind: string; payload: unknown }[];
  /** The job that would undo it. */
  undo?: { kind: string; payload: unknown };
}

export interface SteppedJob {
  steps: TestStep[];
  /** How the job ends, if its steps leave the handler no say. */
  ending: { type: "fail" | "unknown" | "retry"; error: string } | null;
}

const supplies = fields({
  events: optional(listOf(fields({ type: text, payload: (value = null, name) => json(value, name) }))),
  children: optional(recordOf(callback<(payload: unknown) => unknown>)),
});

/** Checks `given`, and gives the function that serves a handler's steps with it. `start` begins each replay. */
export function stepRunner(
  given: StepSupplies,
  job: { key: string; maxAttempts: number; timeLeft: number },
  newJob: Rule<CheckedJob>,
) {
  const { events = [], children = {} } = supplies(given, "context");
  const outcomeOf = (kind: string, payload: string) => {
    try {
      return outcomeOfValue(children[kind]?.(JSON.parse(payload)));
    } catch (thrown) {
      return outcomeOfThrown(thrown);
    }
  };
  const answer = (kind: string, payload: string) => {
    const ended = answerTo(outcomeOf(kind, payload), newJob);
    return "done" in ended ? `{"Ok":${ended.done.result ?? null}}` : encode({ Err: Object.values(ended)[0].error });
  };
  const pairs = events.map(({ type, payload }) => [type, payload]);
  const all = encode({ ...job, now: Date.now(), events: pairs, kinds: Object.keys(children) });
  return async (start: () => Attempt): Promise<SteppedJob> =>
    JSON.parse(await runAsync((engine) => engine.runSteps(all, { start, answer })));
}
