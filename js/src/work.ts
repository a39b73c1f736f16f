// Runs a handler with its schema, `around` and its steps, and gives its answer for the engine.
import { answerTo, outcomeOfThrown } from "./answer.ts";
import { type Around, wrap } from "./around.ts";
import { type Attempt, DONE } from "./attempt.ts";
import {
  type AroundContext,
  type AttemptFacts,
  type BatchJob,
  contextOf,
  type JobFacts,
  type JobFailure,
} from "./context.ts";
import { encode } from "./input/encode.ts";
import type { Rule } from "./input/rules.ts";
import { describeIssues } from "./input/schema.ts";
import type { Handler, Run } from "./job.ts";
import type { CheckedJob } from "./new-job.ts";
import { type Answer, fail, Outcome } from "./outcome.ts";
import { openSteps } from "./steps/open.ts";

/** What a run, or a test in its place, gives to all of its attempts. */
export interface Setting {
  readonly env: unknown;
  readonly around: Around<unknown> | undefined;
  /** Checks a child. */
  readonly newJob: Rule<CheckedJob>;
  /** Gets what was thrown, if no `around` sees it. */
  onThrown?(thrown: unknown, context: AroundContext<unknown>): void;
}

/** With a `state` and an `error`, it is `onFailure` that runs. */
export type Facts = AttemptFacts & JobFacts & Partial<JobFailure>;

export type BatchFacts = AttemptFacts & { jobs: JobFacts[] };

/** `refused` has an entry for every job: its answer if its schema left it out, or else `null`. */
export interface BatchAnswer {
  refused: (Answer | null)[];
  answers: { each: Answer[] } | { all: Answer };
}

export async function workOnJob(attempt: Attempt, handler: Handler, setting: Setting, json: string, facts: Facts) {
  const onFailure = facts.state && handler.onFailure;
  const steps = () => openSteps(attempt, setting.newJob, (thrown) => setting.onThrown?.(thrown, context));
  const context: AroundContext<unknown> = contextOf(facts, setting.env, attempt, onFailure ? undefined : steps);
  let returned: unknown;
  try {
    // Awaited even without a schema, so that the handler runs on its own stack and not inside the engine's.
    const verdict = await validate(handler, JSON.parse(json));
    if (!verdict.issues) returned = await call(attempt, setting, onFailure || handler.run, verdict.value, context);
    // To `onFailure` that is no news: the job's error says so already.
    else if (!onFailure) returned = misfit(verdict.issues);
  } catch (thrown) {
    returned = caught(thrown, setting, context);
  }
  return returned === undefined ? DONE : encode(answerTo(returned, setting.newJob));
}

export async function workOnBatch(
  attempt: Attempt,
  handler: Handler,
  setting: Setting,
  json: string,
  { jobs: given, ...facts }: BatchFacts,
) {
  const context = contextOf({ ...facts, meta: {}, jobs: [] as BatchJob[] }, setting.env, attempt);
  const answer = (returned: unknown) => answerTo(returned, setting.newJob);
  const payloads: unknown[] = JSON.parse(json);
  const check = async (job: JobFacts, place: number) => {
    try {
      const verdict = await validate(handler, payloads[place]);
      return verdict.issues ? misfit(verdict.issues) : Object.assign(job, { payload: verdict.value });
    } catch (thrown) {
      return caught(thrown, setting, context);
    }
  };
  const checked = await Promise.all(given.map(check));
  context.jobs = checked.filter((job): job is BatchJob => !Outcome.is(job));
  // Outcomes are matched to jobs by their place, so a handler that sorted its jobs would give each another's.
  Object.freeze(context.jobs);
  let answers: BatchAnswer["answers"];
  try {
    const returned = context.jobs.length > 0 ? await call(attempt, setting, handler.run, context.jobs, context) : [];
    answers = Array.isArray(returned) ? { each: Array.from(returned, answer) } : { all: answer(returned) };
  } catch (thrown) {
    answers = { all: answer(caught(thrown, setting, context)) };
  }
  const refused = checked.map((job) => (Outcome.is(job) ? answer(job) : null));
  return encode({ refused, answers } satisfies BatchAnswer);
}

function validate({ schema }: Handler, value: unknown) {
  return schema ? schema["~standard"].validate(value) : { value, issues: undefined };
}

function misfit(issues: Parameters<typeof describeIssues>[0]): Outcome<unknown> {
  return fail(`payload: ${describeIssues(issues)}`);
}

function call(attempt: Attempt, { around }: Setting, run: Run, input: unknown, context: AroundContext<unknown>) {
  if (!around) return runToItsEnd(attempt, run, input, context);
  const runUnlessGivenUp = () =>
    new Promise((resolve, reject) => {
      attempt.onGiveUp = () => resolve(undefined);
      runToItsEnd(attempt, run, input, context).then(resolve, reject);
    });
  return wrap(around, context, runUnlessGivenUp);
}

/** What the handler returns, once any steps that it has begun are over. */
async function runToItsEnd(attempt: Attempt, run: Run, input: unknown, context: AroundContext<unknown>) {
  // Another run may own the job by the time that a slow schema or `around` gets here.
  if (attempt.isStopped) throw attempt.signal.reason;
  try {
    const returned = await run(input, context);
    if (attempt.steps) await attempt.steps.forgotten();
    return returned;
  } finally {
    if (attempt.steps) await attempt.steps.close();
  }
}

function caught(thrown: unknown, setting: Setting, context: AroundContext<unknown>): Outcome<unknown> {
  return outcomeOfThrown(thrown, setting.around ? undefined : (error) => setting.onThrown?.(error, context));
}
