// Holds a handler's messages back until it has had its say, since promises give no sign that a reaction is over.
import { nextTask } from "#engine/loader";

/** How many microtasks a handler gets to react to a result, if no other step could overtake it, or work gets to end without waiting. */
export const HOPS = 32;

export class Thinking {
  /** The engine has been told that there are messages, and nothing has happened since. */
  hasNews = false;
  readonly #tell: () => void;
  readonly #hasParallelSteps: () => boolean;
  #hops = 0;
  #isHeld = false;

  constructor(tell: () => void, hasParallelSteps: () => boolean) {
    this.#tell = tell;
    this.#hasParallelSteps = hasParallelSteps;
  }

  get goesOn(): boolean {
    return this.#hops > 0;
  }

  /** Tells the engine once the handler has been quiet for a while. */
  restart(): void {
    const isCounting = this.goesOn;
    [this.#hops, this.hasNews] = [HOPS, false];
    if (!isCounting) void this.#count();
  }

  /** Tells the engine now, unless it is going to be told anyway. */
  tell(): void {
    if (this.goesOn || this.#isHeld) return;
    this.hasNews = true;
    this.#tell();
  }

  /** The engine is told nothing while `decide` takes its time. It must end with a restart. */
  async holdFor(decide: () => Promise<void>): Promise<void> {
    [this.#isHeld, this.hasNews] = [true, false];
    await decide();
    this.#isHeld = false;
  }

  async #count(): Promise<void> {
    while (--this.#hops > 1) await undefined;
    // A repeated name is counted, so the code that shares it must get as far as it did at first before the next result.
    if (this.#hasParallelSteps()) await nextTask();
    this.#hops = 0;
    this.tell();
  }
}
