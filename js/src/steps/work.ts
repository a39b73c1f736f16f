// One attempt at a step's work.
import { LazyAbort } from "../lazy-abort.ts";

/** What a step's work is told. */
export interface StepContext {
  /** The same for every attempt at this step, and across a restore. Pass it to whatever the step calls. */
  readonly key: string;
  /** Which attempt this is, from 1. */
  readonly attempt: number;
  /** Aborts when the step's time runs out, its branch loses a race or the job's lease is lost. */
  readonly signal: AbortSignal;
}

export type Work = (context: StepContext) => unknown;

export class WorkAttempt {
  readonly context: StepContext;
  readonly #abort = new LazyAbort();

  constructor(key: string, attempt: number) {
    const abort = this.#abort;
    this.context = {
      key,
      attempt,
      get signal() {
        return abort.signal;
      },
    };
  }

  get isStopped(): boolean {
    return this.#abort.isAborted;
  }

  stop(reason = "the step's time ran out, or its job's lease was lost"): void {
    this.#abort.abort(reason);
  }
}
