import { Attempt } from "./attempt.ts";
import type { AttemptFacts, JobContext, JobFacts, JobFailure } from "./context.ts";
import { Host } from "./engine/host.ts";
import { encode } from "./input/encode.ts";
import { engine, runAsync } from "./engine/instance.ts";
import type { Report } from "./generated/model.ts";
import { type Duration, duration, fields, listOf, oneOf, optional, refuseOthers, text } from "./input/rules.ts";
import type { Handler } from "./job.ts";
import { type AnyJob, type Frozen, payload as payloadRule } from "./new-job.ts";
import type { Answer } from "./outcome.ts";
import { definitionOf, type Queue } from "./queue.ts";
import type { Sql } from "./sql.ts";
import { stepRunner, type StepSupplies, type TestStep } from "./steps/testing.ts";
import type { Delivery } from "./webhook.ts";
import { type BatchAnswer, type Setting, workOnBatch, workOnJob } from "./work.ts";

export type { TestStep };

/** What a handler answered, with its `steps` if it has any. Nothing in it has been committed or sent. */
export type HandlerOutcome = Answered & { steps?: TestStep[] };

type Answered =
  | { type: "done"; result: unknown; effects: Sql[]; enqueue: AnyJob[] }
  | { type: "continue"; checkpoint: unknown; after?: number; effects: Sql[]; enqueue: AnyJob[] }
  | { type: "retry"; error: string; after?: number }
  | { type: "fail" | "unknown"; error: string }
  | ({ type: "send" } & Omit<Delivery, "bodyType">);

/** Any part of a handler's context. `timeLeft` is in milliseconds, and `progress` gets each report as JSON has it. */
export type TestContext<Env> = Partial<
  Omit<AttemptFacts, "kind"> & JobFacts & Pick<JobContext<Partial<Env>>, "env" | "signal" | "progress"> & StepSupplies
> & {
  /** Runs the kind's `onFailure` in place of its handler. `state` is `failed` by default. */
  failure?: Partial<JobFailure> & Pick<JobFailure, "error">;
};

const FIRST_ATTEMPT: Omit<AttemptFacts, "kind"> & JobFacts = {
  id: 1,
  queue: "default",
  database: "DB",
  key: "test",
  claimToken: 1,
  attempt: 1,
  maxAttempts: 20,
  timeLeft: 300_000,
  meta: {},
  checkpoint: undefined,
  slot: undefined,
  afterGroup: undefined,
  undoes: undefined,
};

const drainOptions = fields({ advance: optional(duration) });
const jobFailure = optional(fields({ state: optional(oneOf(["failed", "unknown"] as const)), error: text }));

/**
 * Ticks until nothing is left to run, and gives the sum of the reports. It skips every delay, or with `advance` only
 * that much time. It rewrites jobs' times in place of waiting, so keep it away from a real database. It stops at a step
 * that waits for an event, whose timeout only `advance` lets pass.
 */
export async function drain<Env, Payloads>(
  queue: Queue<Env, Payloads>,
  env: NoInfer<Env>,
  options: { advance?: Duration } = {},
): Promise<Report> {
  const { advance } = drainOptions(options, "drain");
  return JSON.parse(await runAsync((engine) => engine.drain(new Host(definitionOf(queue), env), advance)));
}

/**
 * Runs a batch handler on these payloads, with no database, and gives an outcome for each. If there is one outcome for
 * all, the first job that has it carries its effects and children.
 */
export function runHandler<Env, Payloads, Kind extends keyof Payloads>(
  queue: Queue<Env, Payloads>,
  kind: Kind,
  payloads: readonly Frozen<Payloads[Kind]>[],
  context?: TestContext<NoInfer<Env>>,
): Promise<HandlerOutcome[]>;
/** Runs one handler, with its schema and the queue's `around`, and with no database. It is replayed after each step. */
export function runHandler<Env, Payloads, Kind extends keyof Payloads>(
  queue: Queue<Env, Payloads>,
  kind: Kind,
  payload: Frozen<Payloads[Kind]>,
  context?: TestContext<NoInfer<Env>>,
): Promise<HandlerOutcome>;
export async function runHandler(queue: object, name: unknown, input: unknown, context: TestContext<unknown> = {}) {
  const { jobs, newJob, around } = definitionOf(queue);
  const kind = oneOf(Object.keys(jobs))(name, "kind");
  const handler = jobs[kind] as Handler;
  refuseOthers(context, "context", ["env", "signal", "progress", "failure", "events", "children", ...Object.keys(FIRST_ATTEMPT)]);
  const { env = {}, signal, progress, failure, events, children, ...given } = context;
  const ending = jobFailure(failure, "context.failure");
  if (ending && !handler.onFailure) throw new TypeError(`d1q: ${kind} has no onFailure`);
  const setting: Setting = { env, around, newJob };
  const { database, timeLeft, ...job } = { ...FIRST_ATTEMPT, ...given };
  const facts = { kind, database, timeLeft };

  const start = (work: (attempt: Attempt) => Promise<string>) => {
    const attempt = new Attempt(work);
    attempt.report = (json) => progress?.(JSON.parse(json));
    if (signal?.aborted) attempt.stop();
    signal?.addEventListener("abort", () => attempt.stop());
    return attempt;
  };
  if (ending || handler.kind.size === undefined) {
    const all = { ...facts, ...job, ...(ending && { ...ending, state: ending.state ?? "failed" }) };
    const payload = payloadRule(input, "payload");
    const runSteps = stepRunner({ events, children }, { key: job.key, maxAttempts: job.maxAttempts, timeLeft }, newJob);
    let last: Attempt | undefined;
    const pass = () => (last = start((attempt) => workOnJob(attempt, handler, setting, payload, { ...all })));
    const { steps, ending: forced } = await runSteps(pass);
    const outcome = forced ?? readOne(JSON.parse(last?.answer as string));
    return steps.length > 0 ? { ...outcome, steps } : outcome;
  }
  const payloads = Array.isArray(input) ? listOf(payloadRule)(input, "payloads") : [payloadRule(input, "payload")];
  if (payloads.length > handler.kind.size) throw new TypeError(`d1q: ${kind} takes up to ${handler.kind.size} jobs`);
  const nth = (place: number) => ({ ...job, id: job.id + place, key: place ? `${job.key}-${place + 1}` : job.key });
  const all = { ...facts, jobs: payloads.map((_, place) => nth(place)) };
  const attempt = start((attempt) => workOnBatch(attempt, handler, setting, `[${payloads}]`, all));
  await attempt.listen(() => {}, 0);
  const outcomes = readEach(JSON.parse(attempt.answer as string));
  return Array.isArray(input) ? outcomes : outcomes[0];
}

function readOne(answer: Answer): HandlerOutcome | undefined {
  return "send" in answer ? read(answer) : readEach({ refused: [null], answers: { all: answer } })[0];
}

/** The engine says which jobs a run would fail, such as the parent of a child with keys that exclude each other. */
function readEach(batch: BatchAnswer): HandlerOutcome[] {
  const errors: (string | null)[] = JSON.parse(engine().fatalErrors(encode(batch)));
  const { refused, answers } = batch;
  let given = 0;
  return refused.map((refusal, place) => {
    const nth = refusal ? 0 : given++;
    const error = errors[place];
    if (typeof error === "string") return { type: "fail", error };
    if (refusal) return read(refusal);
    if ("each" in answers) return read(answers.each[nth] as Answer);
    const { all } = answers;
    return read(nth > 0 && "done" in all ? { done: { ...all.done, effects: [], enqueue: [] } } : all);
  });
}

function read(answer: Answer): HandlerOutcome {
  if ("retry" in answer) return { type: "retry", ...answer.retry };
  if ("fail" in answer) return { type: "fail", ...answer.fail };
  if ("unknown" in answer) return { type: "unknown", ...answer.unknown };
  if ("send" in answer) {
    const request = { ...answer.send };
    delete request.bodyType;
    return { type: "send", ...request };
  }
  const { result, checkpoint, effects = [], enqueue = [], ...rest } = answer.done;
  const commit = { effects, enqueue: enqueue.map((job) => ({ ...job, payload: JSON.parse(job.payload) }) as AnyJob) };
  if (checkpoint !== undefined) return { type: "continue", checkpoint: JSON.parse(checkpoint), ...rest, ...commit };
  return { type: "done", result: result === undefined ? undefined : JSON.parse(result), ...commit };
}
