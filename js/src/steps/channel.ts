// What passes between a handler's steps and the engine, which decides everything. js/engine/src/steps.rs is the other side.
import { encode } from "../input/encode.ts";
import { describe } from "../input/describe.ts";
import { describeIssues, type Schema } from "../input/schema.ts";
import type { Scope } from "../meter/scope.ts";
import { Branch, Group } from "./branch.ts";
import { readCause, StepError } from "./error.ts";
import type { GroupLine } from "./groups.ts";
import { placeIn, runInside } from "./inside.ts";
import { LooseSteps } from "./loose.ts";
import { joinBursts, OpenStep, type Step } from "./open-step.ts";
import { OrderCheck } from "./order-check.ts";
import { StepPromise } from "./promise.ts";
import { HOPS, Thinking } from "./thinking.ts";
import { WorkAttempt } from "./work.ts";

/** What a channel needs from its attempt. */
export interface Line {
  readonly scope: Scope | undefined;
  /** Whether the handler has waited for anything since it started. */
  hasWaited(): boolean;
  /** There are messages to take. */
  tell(): void;
  /** The job has left its run, and its handler waits for a step that will never end. */
  giveUp(): void;
  /** The message for the end of the work of the step `id`. */
  ending(id: number, attempt: WorkAttempt, returned: Promise<unknown>): Promise<object>;
}

/** Runs a race or a map. */
export type GroupRun = (line: GroupLine) => Promise<unknown>;

export class StepChannel {
  readonly #line: Line;
  readonly #open = new Map<number, OpenStep>();
  readonly #groups = new Set<Group>();
  readonly #changed = new Set<OpenStep>();
  readonly #working = new Set<WorkAttempt>();
  readonly #loose = new LooseSteps();
  readonly #order = new OrderCheck();
  readonly #thinking = new Thinking(() => this.#line.tell(), () => this.#hasParallelSteps());
  #messages: unknown[] = [];
  #begun = 0;
  /** The branch of the handler's last result, and how many steps had begun by then. */
  #last: { branch: Branch; begun: number } | undefined;
  #hasLeft = false;
  /** Set once the handler has returned, and called once the engine has heard all. */
  #onClosed: (() => void) | undefined;

  constructor(line: Line) {
    this.#line = line;
  }

  get hasNews(): boolean {
    return this.#thinking.hasNews;
  }

  begin(branch: Branch, name: string, step: Step): Promise<unknown> {
    const id = this.#announce(branch, name, step);
    return id ? this.#add(id, branch, name, step).promise : new Promise(() => {});
  }

  beginGroup(branch: Branch, name: string, step: Step, run: GroupRun): Promise<unknown> {
    const id = this.#announce(branch, name, step);
    if (!id) return new Promise(() => {});
    const winner = step.order.race ? this.#add(id, branch, name, step).promise : undefined;
    let settle!: (result: Promise<unknown>) => void;
    const group = new Group(id, new StepPromise((resolve) => (settle = resolve)), branch);
    const end = () => void (this.#groups.delete(group), branch.members.delete(group));
    this.#groups.add(group);
    branch.members.add(group);
    void group.promise.quietly(end, () => (end(), this.#loose.noteFailure(group)));
    const enter: GroupLine["enter"] = (inner, start) => runInside({ channel: this, branch: inner }, this.#line.scope, () => start(inner));
    settle(run({ group, name, winner, enter, send: (message) => this.#send(message) }));
    return group.promise;
  }

  /** Resolves once the steps that the handler never awaited have ended, or rejects as the first of them that fails. */
  forgotten(): Promise<unknown> {
    return this.#loose.adopt([...this.#open.values(), ...this.#groups], this.#last?.begun ?? 0);
  }

  /** The handler has returned. Resolves once the work that is under way has ended, and the engine has heard so. */
  close(): Promise<void> | undefined {
    const isIdle = this.#open.size === 0 && this.#messages.length === 0;
    const closed = new Promise<void>((resolve) => (this.#onClosed = resolve));
    if (isIdle || this.#hasLeft) return void this.#loose.release();
    for (const open of this.#open.values()) open.reconsider();
    this.#thinking.restart();
    return closed;
  }

  /** The messages, unless the handler may be about to add more. */
  take(): string | undefined {
    if (!this.hasNews) return undefined;
    const messages = this.#messages;
    [this.#thinking.hasNews, this.#messages] = [false, []];
    joinBursts(this.#changed);
    for (const open of this.#changed) {
      const told = !this.#onClosed ? open.toTell : this.#loose.has(open) ? "now" : "lost";
      if (told !== open.told) messages.push({ interest: [open.id, (open.told = told)] });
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
    const work = open?.step.work;
    if (!work) return;
    const attempt = (open.attempt = new WorkAttempt(key, nth));
    this.#working.add(attempt);
    open.context?.relay(async () => {
      void this.#watch(attempt);
      const returned = runInside({ channel: this }, this.#line.scope, async () => await work(attempt.context));
      const ending = await this.#line.ending(id, attempt, returned);
      this.#working.delete(attempt);
      this.#giveUpIfStuck();
      if (open.attempt !== attempt) return;
      open.attempt = undefined;
      this.#messages.push(ending);
      this.#thinking.tell();
    });
  }

  stop(id: number): void {
    const open = this.#open.get(id);
    const attempt = open?.attempt;
    if (open) open.attempt = undefined;
    this.#thinking.restart();
    attempt?.stop();
  }

  succeed(id: number, json: string | undefined): void {
    const open = this.#open.get(id);
    if (!open) return this.#thinking.restart();
    try {
      const { order, schema } = open.step;
      const value: unknown = json === undefined ? undefined : JSON.parse(json);
      if (json === undefined || !order.event) this.#end(open).resolve(value);
      else if (schema) void this.#thinking.holdFor(() => this.#check(open, schema, value));
      else this.#end(open).resolve({ payload: value });
    } catch (error) {
      this.#reject(open, `step ${JSON.stringify(open.name)}: its stored value is not JSON: ${describe(error)}`);
    }
  }

  fail(id: number, error: string, cause: string | undefined): void {
    const open = this.#open.get(id);
    if (open) this.#reject(open, error, readCause(cause));
    else this.#thinking.restart();
  }

  /** The job waits, has ended or is lost. Its handler is left where it stands, so no `catch` or `finally` runs. */
  leave(): void {
    this.#hasLeft = true;
    this.#giveUpIfStuck();
    for (const attempt of this.#working) attempt.stop();
  }

  /** Tells the engine of a step, and gives its id. It has none if the handler has returned. */
  #announce(branch: Branch, name: string, { order }: Step): number | undefined {
    if (this.#onClosed && !this.#loose.areAdopted) return undefined;
    const isPrompt = this.#thinking.goesOn || !this.#line.hasWaited();
    const id = ++this.#begun;
    this.#send({ begin: [branch.address, name, order] });
    const place = placeIn(this);
    if (place && !place.branch) {
      this.#send({ slip: [id, "nested"] });
      // The job ends only once the work round it has.
      throw new StepError(`step ${JSON.stringify(name)} was begun inside another step`, { step: name });
    }
    if (place?.branch?.isInside(branch)) this.#send({ slip: [id, "outer"] });
    else if (this.#order.isUnordered(branch, name, isPrompt)) this.#send({ slip: [id, "unordered"] });
    return id;
  }

  #add(id: number, branch: Branch, name: string, step: Step): OpenStep {
    const open = new OpenStep(id, name, step, branch, this.#reconsider);
    this.#open.set(id, open);
    this.#changed.add(open);
    this.#giveUpIfStuck();
    return open;
  }

  #send(message: object): void {
    this.#messages.push(message);
    this.#thinking.restart();
  }

  async #check(open: OpenStep, schema: Schema, payload: unknown): Promise<void> {
    try {
      const verdict = await schema["~standard"].validate(payload);
      if (verdict.issues) this.#send({ passOver: [open.id, describeIssues(verdict.issues)] });
      else this.#end(open).resolve({ payload: verdict.value });
    } catch (thrown) {
      this.#send({ passOver: [open.id, `its schema threw: ${describe(thrown)}`] });
    }
  }

  async #watch(attempt: WorkAttempt): Promise<void> {
    for (let hops = 0; hops < HOPS && this.#working.has(attempt); hops++) await undefined;
    if (this.#working.has(attempt)) this.#line.scope?.noteWait();
  }

  #end(open: OpenStep): OpenStep {
    this.#open.delete(open.id);
    this.#last = { branch: open.branch, begun: this.#begun };
    this.#thinking.restart();
    open.end();
    return open;
  }

  #reject(open: OpenStep, error: string, options?: ErrorOptions): void {
    this.#loose.noteFailure(this.#end(open));
    // One that the handler awaits later, or never, is no unhandled rejection.
    void open.promise.quietly(undefined, () => {});
    open.reject(new StepError(error, { step: open.name, ...options }));
  }

  readonly #reconsider = (open: OpenStep): void => {
    if (!this.#open.has(open.id)) return;
    this.#changed.add(open);
    if (!this.#thinking.goesOn) this.#thinking.restart();
  };

  #giveUpIfStuck(): void {
    if (this.#hasLeft && this.#working.size === 0 && (this.#open.size > 0 || this.#onClosed)) this.#line.giveUp();
  }

  /** Whether the branch of the last result has any open step but the first that the result has led to. */
  #hasParallelSteps(): boolean {
    if (!this.#last) return this.#open.size > 1;
    const { branch, begun } = this.#last;
    return branch.members.size > (this.#open.get(begun + 1)?.branch === branch ? 1 : 0);
  }
}
