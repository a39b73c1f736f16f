// What a handler is told. Every context is made here.
import { jobResult } from "./input/rules.ts";
import type { Steps } from "./steps/types.ts";

/** The `meta` column. It is empty if the job has none. */
export type Meta = Readonly<Record<string, unknown>>;

/** What a handler is told of its attempt, whether that is at one job or at a batch. */
export interface AttemptContext<Env = Cloudflare.Env, Progress = unknown> {
  readonly env: Env;
  readonly kind: string;
  /** Aborts when the lease is lost or the time runs out. Nothing that the handler returns after that commits. */
  readonly signal: AbortSignal;
  /** Milliseconds until `signal` aborts, by the timeout or by the end of the invocation. */
  readonly timeLeft: () => number;
  /** Stores JSON in the `progress` column within about a second. Only the latest is kept, so call it freely. */
  readonly progress: (value: Progress) => void;
  /** The binding's name of the database that the job is in, which is where its effects and children commit. */
  readonly database: string;
}

/** The step that a job undoes. */
export interface Undoes<Value = unknown> {
  /** The job that the step belongs to. */
  readonly job: { readonly id: number; readonly key: string };
  /** The step's name. */
  readonly step: string;
  /** The key that the step's work was given. */
  readonly key: string;
  /** The step's value. It is missing if the step never committed, though its work may still have taken effect. */
  readonly value?: Value;
}

/** What a handler is told of a job. */
export interface JobFacts<Checkpoint = unknown> {
  readonly id: number;
  /** The same for every attempt, and across a restore. Pass it to whatever the job calls outside the database. */
  readonly key: string;
  /** Which attempt this is, from 1. */
  readonly attempt: number;
  readonly maxAttempts: number;
  readonly meta: Meta;
  /** What `continueFrom` last committed. */
  readonly checkpoint: Checkpoint | undefined;
  /** For a job that a schedule made, its slot in Unix milliseconds. */
  readonly slot: number | undefined;
  readonly queue: string;
  /** Grows with each claim of this job, so another system can use it as a fencing token. */
  readonly claimToken: number;
  /** The group that this job waited for. */
  readonly afterGroup: string | undefined;
  /** For a job that a step's `undo` made, that step. */
  readonly undoes: Undoes | undefined;
}

/** One attempt at a job, as its handler sees it. */
export interface JobContext<Env = Cloudflare.Env, Checkpoint = unknown, Progress = unknown>
  extends AttemptContext<Env, Progress>,
    JobFacts<Checkpoint> {
  readonly step: Steps;
}

/** For the handler of a kind that is enqueued only as a step's `undo`. `Value` is that step's value. */
export interface UndoContext<Env = Cloudflare.Env, Value = unknown, Checkpoint = unknown, Progress = unknown>
  extends JobContext<Env, Checkpoint, Progress> {
  readonly undoes: Undoes<Value>;
}

/** Why a job is about to end. */
export interface JobFailure {
  readonly state: "failed" | "unknown";
  readonly error: string;
}

export interface FailureContext<Env = Cloudflare.Env, Checkpoint = unknown>
  extends AttemptContext<Env>,
    JobFacts<Checkpoint>,
    JobFailure {}

/** One of a batch's jobs. */
export interface BatchJob<Payload = unknown, Checkpoint = unknown> extends JobFacts<Checkpoint> {
  readonly payload: Payload;
}

/** The context of whichever function `around` wraps. A batch's has `jobs`, and `onFailure`'s has `state` and `error`. */
export interface AroundContext<Env = Cloudflare.Env>
  extends AttemptContext<Env>,
    Partial<JobFacts>,
    Partial<JobFailure> {
  /** For a batch it is empty, and each of `jobs` has its own. */
  readonly meta: Meta;
  readonly jobs?: readonly BatchJob[];
}

/** What the engine knows of an attempt. */
export type AttemptFacts = Pick<AttemptContext, "kind" | "database"> & { timeLeft: number };

/** What a context needs from its attempt. */
export interface Link {
  readonly signal: AbortSignal;
  readonly deadline: number | undefined;
  report(progress: string): void;
}

const MAKERS = Symbol("d1q");

interface Lazy {
  readonly signal: AbortSignal;
  readonly step: Steps | undefined;
}

type Makers = { readonly [Field in keyof Lazy]: () => Lazy[Field] };

/** They are a context's own, so that `{ ...context }` keeps them. Getters made anew for each would be far slower. */
const lazyField = (field: keyof Lazy): PropertyDescriptor => ({
  enumerable: true,
  configurable: true,
  get(this: { [MAKERS]: Makers }) {
    return this[MAKERS][field]();
  },
});
const [SIGNAL, STEP] = [lazyField("signal"), lazyField("step")];

/** Turns `facts` itself into the context. */
export function contextOf<Facts extends AttemptFacts>(facts: Facts, env: unknown, link: Link, steps?: () => Steps) {
  let step: Steps | undefined;
  const deadline = Date.now() + facts.timeLeft;
  const added = {
    env,
    timeLeft: () => Math.max(0, (link.deadline ?? deadline) - Date.now()),
    // Like a result, one that is not JSON is stored as its error: a NaN per cent is no reason to fail the work.
    progress: (value: unknown) => link.report(jobResult(value, "progress")),
    [MAKERS]: { signal: () => link.signal, step: () => (step ??= steps?.()) } satisfies Makers,
  };
  const context: object = Object.assign(facts, added);
  Object.defineProperty(context, "signal", SIGNAL);
  Object.defineProperty(context, "step", STEP);
  return context as Omit<Facts, "timeLeft"> & AttemptContext<unknown> & Lazy;
}
