import { answerTo, outcomeOfThrown, outcomeOfValue } from "../answer.ts";
import type { Attempt } from "../attempt.ts";
import type { Rule } from "../input/rules.ts";
import type { CheckedJob } from "../new-job.ts";
import { Outcome } from "../outcome.ts";
import { Branch } from "./branch.ts";
import { type Line, StepChannel } from "./channel.ts";
import { storeCause } from "./error.ts";
import { stepsOf } from "./steps.ts";
import type { Steps } from "./types.ts";

/** The `step` of an attempt, which gets its channel when the first one begins. `onError` gets what their work throws. */
export function openSteps(attempt: Attempt, newJob: Rule<CheckedJob>, onError: (thrown: unknown) => void): Steps {
  const ending = (id: number, outcome: Outcome<unknown>) => {
    const answer = answerTo(outcome, newJob, "step");
    if ("statement" in answer) return { slip: [id, answer] };
    const error = Outcome.errorOf(outcome);
    return { finish: [id, answer, error === undefined ? null : (storeCause(error) ?? null)] };
  };
  const line: Line = {
    scope: attempt.scope,
    hasWaited: () => attempt.hasWaited,
    tell: () => attempt.tell(),
    giveUp: () => attempt.giveUp(),
    ending: (id, work, returned) =>
      returned.then(
        (value) => ending(id, outcomeOfValue(value)),
        (thrown) => ending(id, outcomeOfThrown(thrown, work.isStopped ? undefined : onError)),
      ),
  };
  const open = () => {
    const channel = new StepChannel(line);
    if (attempt.isStopped) channel.leave();
    return channel;
  };
  return stepsOf(() => (attempt.steps ??= open()), new Branch(), newJob);
}
