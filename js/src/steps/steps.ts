// The `step` of a handler's context, or of a branch.
import type { StepOptions, WaitOptions } from "../generated/options.ts";
import { backoff } from "../input/backoff.ts";
import { describe } from "../input/describe.ts";
import { callback, duration, fields, object, optional, recordOf, refuse, type Rule, type RulesFor, text, whole } from "../input/rules.ts";
import { schema } from "../input/schema.ts";
import { storedMoment } from "../input/stored-moment.ts";
import type { CheckedJob } from "../new-job.ts";
import type { Branch } from "./branch.ts";
import type { GroupRun, StepChannel } from "./channel.ts";
import { StepError } from "./error.ts";
import { map, race, type Start } from "./groups.ts";
import type { Step } from "./open-step.ts";
import type { Steps } from "./types.ts";
import type { Work } from "./work.ts";

const STEP_OPTIONS = {
  maxAttempts: optional(whole(1)),
  backoff: optional(backoff),
  timeout: optional(duration),
} satisfies RulesFor<StepOptions>;

const WAIT_OPTIONS = { type: optional(text), timeout: optional(duration) } satisfies RulesFor<WaitOptions>;

const waitOptions = fields({ ...WAIT_OPTIONS, schema: optional(schema) });

const mapOptions = fields({
  key: callback<(item: unknown, index: number) => unknown>,
  concurrency: (value, name) => (value === undefined || value === Infinity ? Infinity : whole(1)(value, name)),
});

const itemKey: Rule<string> = (value, name) => (Number.isFinite(value) ? String(value) : text(value, name));

const iterable: Rule<unknown[]> = (value, name) =>
  typeof value === "object" && value !== null && Symbol.iterator in value
    ? [...(value as Iterable<unknown>)]
    : refuse(name, "an array or another iterable", value);

/** A time such as `deadline - Date.now()` is negative in a later replay, which must still get the step's stored result. */
const timeLeft = (value: unknown) => (typeof value === "number" && value < 0 ? 0 : value);

function withTimesLeft(options: unknown, name: string) {
  const times = ["timeout", "backoff", "delay", "expiresIn"];
  const given = Object.entries(object(options, name));
  return Object.fromEntries(given.map(([field, value]) => [field, times.includes(field) ? timeLeft(value) : value]));
}

export function stepsOf(channel: () => StepChannel, branch: Branch, newJob: Rule<CheckedJob>): Steps {
  const inside = (inner: Branch) => stepsOf(channel, inner, newJob);
  const doOptions = fields({ ...STEP_OPTIONS, undo: optional(newJob) });
  const method =
    (stepOf: (...given: unknown[]) => Step & { run?: GroupRun }) =>
    (name: string, ...given: unknown[]) => {
      let step: ReturnType<typeof stepOf>;
      try {
        text(name, "its name");
        step = stepOf(...given);
      } catch (mistake) {
        // Another attempt would make the same mistake.
        throw new StepError(`step ${JSON.stringify(String(name))}: ${describe(mistake)}`, { step: String(name) });
      }
      const begun = step.run ? channel().beginGroup(branch, name, step, step.run) : channel().begin(branch, name, step);
      return begun as Promise<never>;
    };
  return {
    do: method((...given) => {
      const [options, work] = given.length > 1 ? given : [{}, given[0]];
      const { undo, ...checked } = doOptions(withTimesLeft(options ?? {}, "options"), "options");
      return { order: { do: [checked, undo ?? null] }, work: callback<Work>(work, "work") };
    }),
    sleep: method((time) => ({ order: { sleep: duration(timeLeft(time), "duration") } })),
    sleepUntil: method((time) => ({ order: { sleepUntil: storedMoment(time, "moment") } })),
    waitForEvent: method((options = {}) => {
      const { schema, ...event } = waitOptions(withTimesLeft(options, "options"), "options");
      return { order: { event }, schema };
    }),
    call: method((job) => ({ order: { call: newJob(withTimesLeft(job, "job"), "job") } })),
    race: method((branches) => {
      const given = Object.entries(recordOf(callback<(step: Steps) => unknown>)(branches, "branches"));
      const starts = new Map(given.map(([key, run]): [string, Start] => [key, (inner) => run(inside(inner))]));
      return { order: { race: [...starts.keys()] }, run: (line) => race(line, starts) };
    }),
    map: method((items, options, each) => {
      const { key, concurrency } = mapOptions(options, "options");
      const run = callback<(item: unknown, step: Steps, index: number) => unknown>(each, "its function");
      const starts = iterable(items, "items").map((item, index): [string, Start] => [
        itemKey(key(item, index), `the key of items[${index}]`),
        (inner) => run(item, inside(inner), index),
      ]);
      return { order: { map: starts.map(([key]) => key) }, run: (line) => map(line, starts, concurrency) };
    }),
  };
}
