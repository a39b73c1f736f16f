// A step that has begun and not ended.
import { AsyncContext } from "../async-context.ts";
import type { Schema } from "../input/schema.ts";
import type { Branch, Member } from "./branch.ts";
import { type Interest, StepPromise } from "./promise.ts";
import type { Work, WorkAttempt } from "./work.ts";

export interface Step {
  /** What the engine is asked for. */
  readonly order: Partial<Record<"do" | "sleep" | "sleepUntil" | "event" | "call" | "race" | "map", unknown>>;
  readonly work?: Work;
  /** What an event's payload must fit. */
  readonly schema?: Schema | undefined;
}

/** See `Interest` in the engine. */
export type Told = Interest | "perhaps" | "racing";

/** The steps that a handler begins or awaits without waiting in between. They may be in a race that d1q cannot see. */
interface Burst {
  size: number;
  /** One of them has ended that looks like the winner of a race. */
  hasWinner: boolean;
  readonly eventWaits: OpenStep[];
}

export class OpenStep implements Member {
  readonly id: number;
  readonly name: string;
  readonly step: Step;
  readonly branch: Branch;
  readonly promise: StepPromise<unknown>;
  /** Where its work runs. */
  readonly context: AsyncContext | undefined;
  readonly reconsider: () => void;
  resolve!: (value: unknown) => void;
  reject!: (error: unknown) => void;
  /** As the engine last heard it. */
  told: Told = "perhaps";
  attempt: WorkAttempt | undefined;
  #burst: Burst | undefined;
  #listeners = -1;

  constructor(id: number, name: string, step: Step, branch: Branch, onChange: (open: OpenStep) => void) {
    this.id = id;
    this.name = name;
    this.step = step;
    this.branch = branch;
    this.context = step.work && new AsyncContext();
    this.promise = new StepPromise((resolve, reject) => Object.assign(this, { resolve, reject }));
    this.reconsider = this.promise.onChange = () => onChange(this);
    branch.members.add(this);
  }

  /** Joins the present burst, if it has just begun or gained a listener. */
  join(burst: Burst): void {
    if (this.#listeners === this.promise.listeners) return;
    [this.#listeners, this.#burst] = [this.promise.listeners, burst];
    burst.size++;
    if (this.step.order.event) burst.eventWaits.push(this);
  }

  /** It has work or a child, and is no mere wait. */
  get doesSomething(): boolean {
    return Boolean(this.step.work ?? this.step.order.call);
  }

  get interest(): Interest {
    return this.branch.limit(this.promise.interest);
  }

  /** What to tell the engine, which asks for more than `interest` only of a wait. */
  get toTell(): Told {
    const [{ interest, promise }, burst] = [this, this.#burst];
    if (interest !== "now" || this.doesSomething) return interest === "now" ? "perhaps" : interest;
    if (burst?.size === 1 && promise.isAloneInRace) return "racing";
    return burst?.hasWinner && !promise.hasCallback ? "perhaps" : "now";
  }

  lose(): void {
    this.attempt?.stop("the step's branch has lost its race");
  }

  /** Work that is only awaited is taken for a turn of a loop, which an event beside it must be able to stop. */
  end(): void {
    const burst = this.#burst;
    this.branch.members.delete(this);
    if (!burst || burst.hasWinner || (this.step.work && !this.promise.isRaced)) return;
    burst.hasWinner = true;
    for (const wait of burst.eventWaits) wait.reconsider();
  }
}

/** `changed` are the steps that have changed since the handler last waited. Each branch has a burst of its own. */
export function joinBursts(changed: Iterable<OpenStep>): void {
  const bursts = new Map<Branch, Burst>();
  for (const open of changed) {
    const burst = bursts.get(open.branch) ?? { size: 0, hasWinner: false, eventWaits: [] };
    bursts.set(open.branch, burst);
    open.join(burst);
  }
}
