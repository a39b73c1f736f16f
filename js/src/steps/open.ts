import { answerTo, outcomeOfThrown, outcomeOfValue } from "../answer.ts";
import type { Attempt } from "../attempt.ts";
import type { Rule } from "../input/rules.ts";
import type { CheckedJob } from "../new-job.ts";
import type { Outcome } from "../outcome.ts";
import { type Line, StepChannel } from "./channel.ts";
import { type Steps, stepsOf } from "./steps.ts";

/** The `step` of an attempt, which gets its channel when the first one begins. `onError` gets what their work throws. */
export function openSteps(attempt: Attempt, newJob: Rule<CheckedJob>, onError: (thrown: unknown) => void): Steps {
  const answer = (outcome: Outcome<unknown>) => answerTo(outcome, newJob, "step");
  const line: Line = {
    tell: () => attempt.tell(),
    giveUp: () => attempt.giveUp(),
    metered: (work) => attempt.metered(work),
    noteWait: () => attempt.noteWait(),
    answerTo: (work) =>
      work.then(
        (returned) => answer(outcomeOfValue(returned)),
        (thrown) => answer(outcomeOfThrown(thrown, onError)),
      ),
  };
  const open = () => {
    const channel = new StepChannel(line);
    if (attempt.isStopped) channel.leave();
    return channel;
  };
  return stepsOf(() => (attempt.steps ??= open()), newJob);
}
