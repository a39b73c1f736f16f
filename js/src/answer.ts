// Turns whatever a user's function returns or throws into a message for the engine.
import { withinLimits } from "./engine/limits.ts";
import { describe } from "./input/describe.ts";
import { jobResult, refuse, type Rule } from "./input/rules.ts";
import type { CheckedJob } from "./new-job.ts";
import { type Answer, done, fail, Outcome, retry } from "./outcome.ts";
import { StepError } from "./steps/error.ts";
import { StatementInValue, stepValue } from "./steps/value.ts";

/** A job's result can be replaced by a note that it was refused, but a handler goes on with a step's value. */
const RESULT: Record<"job" | "step", Rule<string>> = { job: jobResult, step: stepValue };

/** For the functions that may return a bare value. */
export function outcomeOfValue(returned: unknown): Outcome<unknown> {
  return Outcome.is(returned) ? returned : done({ result: returned });
}

/** `onError` gets what was thrown, unless that says how the attempt ends. */
export function outcomeOfThrown(thrown: unknown, onError?: (thrown: unknown) => void): Outcome<unknown> {
  if (Outcome.is(thrown)) return thrown;
  if (StepError.is(thrown)) return fail(thrown.message);
  onError?.(thrown);
  return isNonRetryable(thrown) ? fail(thrown) : retry(thrown);
}

/** Workflows' error is known by its name, or by that of its class if it was given another. */
function isNonRetryable(thrown: unknown): boolean {
  try {
    if (!(thrown instanceof Error)) return false;
    const names = [thrown.name];
    for (let type = thrown.constructor; type; type = Object.getPrototypeOf(type)) names.push(type.name);
    return names.includes("NonRetryableError");
  } catch {
    return false;
  }
}

/** A mistake in what was returned is a failure that names it. */
export function answerTo(returned: unknown, newJob: Rule<CheckedJob>): Answer;
export function answerTo(returned: unknown, newJob: Rule<CheckedJob>, of: "step"): Answer | { statement: string };
export function answerTo(returned: unknown, newJob: Rule<CheckedJob>, of: "job" | "step" = "job") {
  if (returned === undefined) return { done: {} };
  try {
    // To take `{ effects }` for a result would lose the effects in silence.
    if (!Outcome.is(returned))
      refuse("what a handler returns", "nothing, or an outcome such as done({ result })", returned);
    return withinLimits(Outcome.answer(returned, newJob, RESULT[of]), of);
  } catch (mistake) {
    return mistake instanceof StatementInValue ? { statement: mistake.path } : { fail: { error: describe(mistake) } };
  }
}
