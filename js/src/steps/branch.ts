// The handler, or one branch of a race or a map.
import type { Interest, StepPromise } from "./promise.ts";

/** A step that has begun and not ended. */
export interface Member {
  /** Its interest may have changed. */
  reconsider(): void;
  /** Its branch has lost a race. */
  lose(): void;
}

/** A race or a map. */
export class Group implements Member {
  readonly id: number;
  readonly promise: StepPromise<unknown>;
  readonly outer: Branch;
  readonly branches = new Set<Branch>();
  readonly doesSomething = true;

  constructor(id: number, promise: StepPromise<unknown>, outer: Branch) {
    this.id = id;
    this.promise = promise;
    this.outer = outer;
    promise.onChange = () => this.reconsider();
  }

  get interest(): Interest {
    return this.outer.limit(this.promise.interest);
  }

  reconsider(): void {
    for (const branch of this.branches) branch.reconsider();
  }

  lose(): void {
    for (const branch of this.branches) branch.lose();
  }
}

export class Branch {
  /** How the engine knows it: by its group's id and its key. */
  readonly address: [number, string] | null;
  readonly members = new Set<Member>();
  readonly #group: Group | undefined;
  #isGivenUp = false;

  constructor(group?: Group, key = "") {
    this.#group = group;
    this.address = group ? [group.id, key] : null;
    group?.branches.add(this);
  }

  isInside(outer: Branch): boolean {
    const next = this.#group?.outer;
    return next === outer || Boolean(next?.isInside(outer));
  }

  /** A step is wanted no more than its branch is. */
  limit(interest: Interest): Interest {
    const own = this.#isGivenUp ? "lost" : this.#group?.interest;
    return own === "lost" || (own === "later" && interest !== "lost") ? own : interest;
  }

  /** It begins no more steps, and takes no event. */
  giveUp(): void {
    this.#isGivenUp = true;
    this.reconsider();
  }

  /** As `giveUp`, and its work is told to stop. */
  lose(): void {
    this.giveUp();
    for (const member of this.members) member.lose();
  }

  reconsider(): void {
    for (const member of this.members) member.reconsider();
  }
}
