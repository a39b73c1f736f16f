// One attempt at a step's work.
import { LazyAbort } from "../lazy-abort.ts";
import { stack } from "../stack.ts";

/** What a step's work is told. */
export interface StepContext {
  /** The same for every attempt at this step, and across a restore. Pass it to whatever the step calls. */
  readonly key: string;
  /** Which attempt this is, from 1. */
  readonly attempt: number;
  /** Aborts when the step's time runs out or the job's lease is lost. */
  readonly signal: AbortSignal;
}

export type Work = (context: StepContext) => unknown;

const MARK = "the work of a d1q step";
const FRAMES = 50;

/** The name of a property survives a minifier, and shows in the async stack of whatever the work awaits. */
const marked = {
  async [MARK](work: Work, context: StepContext) {
    // Lets the engine's call return, so that the work runs on its own stack.
    await undefined;
    return await work(context);
  },
};

/** Whether the caller is inside a step's work, however many `await`s deep. It costs a stack trace. */
export function isInsideWork(): boolean {
  return stack(FRAMES).includes(MARK);
}

export class WorkAttempt {
  readonly returned: Promise<unknown>;
  readonly #abort = new LazyAbort();

  constructor(work: Work, key: string, attempt: number) {
    const abort = this.#abort;
    this.returned = marked[MARK](work, {
      key,
      attempt,
      get signal() {
        return abort.signal;
      },
    });
  }

  stop(): void {
    this.#abort.abort("the step's time ran out, or its job's lease was lost");
  }
}
