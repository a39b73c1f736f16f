// What passes between a handler's steps and the engine, which decides everything. js/engine/src/steps.rs is the other side.
import { nextTask } from "#engine/loader";
import { encode } from "../engine/encode.ts";
import type { Answer } from "../outcome.ts";
import { StepError } from "./error.ts";
import { type BegunStep, LooseSteps } from "./loose.ts";
import { type Interest, StepPromise } from "./promise.ts";
import { isInsideWork, type Work, WorkAttempt } from "./work.ts";

/** How many microtasks a handler gets to react to a result, if no other step could overtake it, or work gets to end without waiting. */
const HOPS = 32;

export interface Step {
  /** The message that begins it. */
  readonly order: Record<string, [name: string, ...unknown[]]>;
  readonly work?: Work;
  /** Makes its value from the stored JSON. */
  read(json: string | undefined): unknown;
}

interface OpenStep extends Step, BegunStep {
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: unknown) => void;
  /** As the engine last heard it. */
  interest: Interest;
  attempt?: WorkAttempt;
}

/** What a channel needs from its attempt. */
export interface Line {
  /** There are messages to take. */
  tell(): void;
  /** The job has left its run, and its handler waits for a step that will never end. */
  giveUp(): void;
  metered<T>(work: () => T): T;
  /** A step's work is waiting for something, which the meter may not have seen. */
  noteWait(): void;
  answerTo(returned: Promise<unknown>): Promise<Answer>;
}

export class StepChannel {
  hasNews = false;
  readonly #line: Line;
  readonly #open = new Map<number, OpenStep>();
  readonly #changed = new Set<OpenStep>();
  readonly #working = new Set<WorkAttempt>();
  readonly #loose = new LooseSteps();
  #messages: unknown[] = [];
  #begun = 0;
  /** How many steps had begun when the handler was given its last result. */
  #begunBeforeResult = 0;
  #hops = 0;
  #hasLeft = false;
  /** Set once the handler has returned, and called once the engine has heard all. */
  #onClosed: (() => void) | undefined;

  constructor(line: Line) {
    this.#line = line;
  }

  begin(name: string, step: Step): Promise<unknown> {
    let settlers!: Pick<OpenStep, "resolve" | "reject">;
    const promise = new StepPromise((resolve, reject) => (settlers = { resolve, reject }));
    if (this.#onClosed && !this.#loose.areAdopted) return promise;
    this.#think();
    if (this.#working.size > 0 && isInsideWork()) {
      this.#messages.push({ nested: name });
      settlers.reject(new StepError(`step ${JSON.stringify(name)} was begun inside another step`));
      return promise;
    }
    const doesSomething = Boolean(step.work ?? step.order.call);
    const open: OpenStep = { ...step, ...settlers, id: ++this.#begun, promise, doesSomething, interest: "now" };
    promise.onChange = () => this.#reconsider(open);
    this.#open.set(open.id, open);
    this.#changed.add(open);
    this.#messages.push(step.order);
    this.#giveUpIfStuck();
    return promise;
  }

  /** Resolves once the steps that the handler never awaited have ended, or rejects as the first of them that fails. */
  forgotten(): Promise<unknown> {
    return this.#loose.adopt([...this.#open.values()], this.#begunBeforeResult);
  }

  /** The handler has returned. Resolves once the work that is under way has ended, and the engine has heard so. */
  close(): Promise<void> | undefined {
    const isIdle = this.#open.size === 0 && this.#messages.length === 0;
    const closed = new Promise<void>((resolve) => (this.#onClosed = resolve));
    if (isIdle || this.#hasLeft) return void this.#loose.release();
    for (const open of this.#open.values()) this.#reconsider(open);
    this.#think();
    return closed;
  }

  /** The messages, unless the handler may be about to add more. */
  take(): string | undefined {
    if (!this.hasNews) return undefined;
    const messages = this.#messages;
    [this.hasNews, this.#messages] = [false, []];
    for (const open of this.#changed) {
      const interest = !this.#onClosed ? open.promise.interest : this.#loose.has(open) ? "now" : "lost";
      if (interest !== open.interest) messages.push({ interest: [open.id, (open.interest = interest)] });
    }
    this.#changed.clear();
    if (this.#onClosed && ![...this.#open.values()].some((open) => this.#loose.has(open))) {
      this.#loose.release();
      if (![...this.#open.values()].some(({ attempt }) => attempt)) {
        messages.push("close");
        this.#onClosed();
      }
    }
    return encode(messages);
  }

  run(id: number, key: string, nth: number): void {
    const open = this.#open.get(id);
    const work = open?.work;
    if (!work) return;
    const attempt = (open.attempt = this.#line.metered(() => new WorkAttempt(work, key, nth)));
    this.#working.add(attempt);
    void this.#watch(attempt);
    void this.#line.answerTo(attempt.returned).then((answer) => {
      this.#working.delete(attempt);
      this.#giveUpIfStuck();
      if (open.attempt !== attempt) return;
      open.attempt = undefined;
      this.#messages.push({ finish: [id, answer] });
      if (this.#hops === 0) this.#tell();
    });
  }

  stop(id: number): void {
    const open = this.#open.get(id);
    const attempt = open?.attempt;
    if (open) open.attempt = undefined;
    this.#think();
    attempt?.stop();
  }

  succeed(id: number, json: string | undefined): void {
    const open = this.#end(id);
    try {
      open?.resolve(open.read(json));
    } catch (error) {
      open?.reject(new StepError(`a step's stored value is not JSON`, { cause: error }));
    }
  }

  fail(id: number, error: string): void {
    const open = this.#end(id);
    if (open) this.#loose.noteFailure(open);
    // One that the handler awaits later, or never, is no unhandled rejection.
    void open?.promise.quietly(undefined, () => {});
    open?.reject(new StepError(error));
  }

  /** The job waits, has ended or is lost. Its handler is left where it stands, so no `catch` or `finally` runs. */
  leave(): void {
    this.#hasLeft = true;
    this.#giveUpIfStuck();
    for (const attempt of this.#working) attempt.stop();
  }

  async #watch(attempt: WorkAttempt): Promise<void> {
    for (let hops = 0; hops < HOPS && this.#working.has(attempt); hops++) await undefined;
    if (this.#working.has(attempt)) this.#line.noteWait();
  }

  #end(id: number): OpenStep | undefined {
    const open = this.#open.get(id);
    this.#open.delete(id);
    this.#begunBeforeResult = this.#begun;
    this.#think();
    return open;
  }

  #reconsider(open: OpenStep): void {
    if (!this.#open.has(open.id)) return;
    this.#changed.add(open);
    if (this.#hops === 0) this.#think();
  }

  #giveUpIfStuck(): void {
    if (this.#hasLeft && this.#working.size === 0 && (this.#open.size > 0 || this.#onClosed)) this.#line.giveUp();
  }

  /** Tells the engine once the handler has been quiet for a while. */
  #think(): void {
    const isCounting = this.#hops > 0;
    [this.#hops, this.hasNews] = [HOPS, false];
    if (!isCounting) void this.#count();
  }

  async #count(): Promise<void> {
    while (--this.#hops > 1) await undefined;
    // A repeated name is counted, so each branch must get as far as it did at first before another has its result.
    if (this.#open.size > (this.#open.has(this.#begunBeforeResult + 1) ? 1 : 0)) await nextTask();
    this.#hops = 0;
    this.#tell();
  }

  #tell(): void {
    this.hasNews = true;
    this.#line.tell();
  }
}
