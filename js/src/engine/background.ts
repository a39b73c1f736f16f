import { type Background, background } from "../input/background.ts";

/** A stand-in for `ctx` that cannot throw, which in the engine would be a panic. `pending` is the work given to it. */
export function relay(ctx: Background): Background & { pending: Promise<unknown>[] } {
  background(ctx, "ctx");
  const pending: Promise<unknown>[] = [];
  return { waitUntil: (work) => void pending.push(work), pending };
}
