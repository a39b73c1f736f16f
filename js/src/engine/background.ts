import { refuse } from "../input/rules.ts";

/** The part of an `ExecutionContext` that d1q uses. */
export interface Background {
  waitUntil(work: Promise<unknown>): void;
}

/** A stand-in for `ctx` that cannot throw, which in the engine would be a panic. `handOver` passes its work on. */
export function relay(ctx: Background): Background & { handOver(): void } {
  if (typeof ctx?.waitUntil !== "function") refuse("ctx", "the Worker's ExecutionContext", ctx);
  const pending: Promise<unknown>[] = [];
  return {
    waitUntil: (work) => void pending.push(work),
    handOver: () => pending.forEach((work) => ctx.waitUntil(work)),
  };
}
