import type { Link } from "./context.ts";
import { progressWithinLimit } from "./engine/limits.ts";
import { LazyAbort } from "./lazy-abort.ts";
import type { Scope } from "./meter/scope.ts";
import type { StepChannel } from "./steps/channel.ts";

export const DONE = '{"done":{}}';
/** Whatever a handler throws is caught, so this is for the likes of a full stack or a broken engine. */
const NO_ANSWER = '{"retry":{"error":"the handler gave no answer"}}';
/** A handler that has not answered within this many microtasks is taken to be waiting. */
const HOPS = 32;

/** A handler at work, as the engine sees it. js/engine/src/attempt.rs is the other side. */
export class Attempt implements Link {
  /** A message for the engine, once the handler has ended. */
  answer: string | undefined;
  /** Made when the first step begins. */
  steps: StepChannel | undefined;
  /** Set once a step has moved it. */
  deadline: number | undefined;
  /** Set by a caller that waits for the handler, and must go on to answer if that is given up. */
  onGiveUp: (() => void) | undefined;
  /** The handler did not answer within its first microtasks. */
  hasWaited = false;
  /** Its requests are counted in this. There is none in Node or in a test of a handler. */
  readonly scope: Scope | undefined;
  readonly #abort = new LazyAbort();
  #progress: string | undefined;
  #tell: (() => void) | undefined;

  constructor(work: (attempt: Attempt) => Promise<string>, scope?: Scope) {
    this.scope = scope;
    (scope ? scope.enter(() => work(this)) : work(this)).then(
      (answer) => this.#finish(answer),
      () => this.#finish(NO_ANSWER),
    );
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get isStopped(): boolean {
    return this.#abort.isAborted;
  }

  get hasAnswered(): boolean {
    return this.answer !== undefined;
  }

  /** Whether there is progress to take, or messages of steps. */
  get hasNews(): boolean {
    return this.#progress !== undefined || Boolean(this.steps?.hasNews);
  }

  stop(): void {
    this.steps?.leave();
    this.#abort.abort("the job's lease was lost or its time ran out");
  }

  /** The job has left its run, and its handler waits for a step that will never end. */
  giveUp(): void {
    if (this.onGiveUp) this.onGiveUp();
    else this.#finish(DONE);
  }

  setTimeLeft(ms: number): void {
    this.deadline = Date.now() + ms;
  }

  report(progress: string): void {
    this.#progress = progressWithinLimit(progress);
    this.tell();
  }

  takeProgress(): string | undefined {
    const progress = this.#progress;
    this.#progress = undefined;
    return progress;
  }

  /**
   * Calls `ring(bell)` as soon as the handler has answered or seems to wait for I/O, and then whenever there is news.
   * A ring from the handler's own code would start other jobs in its async context, such as its trace.
   */
  async listen(ring: (bell: number) => void, bell: number): Promise<void> {
    for (let hops = 0; hops < HOPS && !this.hasAnswered; hops++) await undefined;
    this.hasWaited = true;
    ring(bell);
    while (!this.hasAnswered) {
      await new Promise<void>((resolve) => (this.#tell = resolve));
      ring(bell);
    }
  }

  tell(): void {
    this.#tell?.();
  }

  #finish(answer: string): void {
    this.answer ??= answer;
    this.tell();
  }
}
