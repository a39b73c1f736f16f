// Work and children that a handler begins and never awaits, as in `forEach(async ..)`. They must not be dropped in silence.
import type { Interest, StepPromise } from "./promise.ts";

export interface BegunStep {
  readonly id: number;
  readonly promise: StepPromise<unknown>;
  readonly interest: Interest;
  /** It has work or a child, and is no mere wait. */
  readonly doesSomething: boolean;
}

export class LooseSteps {
  /** The steps that failed before anything had awaited them. */
  readonly #failedUnseen: StepPromise<unknown>[] = [];
  /** Set while the job goes on for the sake of loose steps. Their ids are above it. */
  #above: number | undefined;

  get areAdopted(): boolean {
    return this.#above !== undefined;
  }

  noteFailure({ promise, interest }: BegunStep): void {
    if (promise.isForgotten && interest !== "lost") this.#failedUnseen.push(promise);
  }

  /** Awaits in the handler's place the steps that nothing has awaited, and holds the job for those with ids `above`. */
  adopt(open: BegunStep[], above: number): Promise<unknown> {
    this.#above = above;
    const busy = open.filter((step) => step.doesSomething && step.interest !== "lost").map(({ promise }) => promise);
    return Promise.all([...this.#failedUnseen, ...busy].filter((promise) => promise.isForgotten));
  }

  /** Begun as the handler returned, or after that. An earlier step may have lost a race. */
  has({ id, doesSomething, interest }: BegunStep): boolean {
    return id > (this.#above ?? Infinity) && doesSomething && interest !== "lost";
  }

  release(): void {
    this.#above = undefined;
  }
}
