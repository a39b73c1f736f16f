// Finds branches of `Promise.all` that share a step's name after one of them has awaited something that is no step.
// The engine sees that only while their steps overlap. V8's async stack says which branch is running.
import { stack } from "../stack.ts";
import type { Branch } from "./branch.ts";

const FRAMES = 30;
/** A combinator's frame, and then that of the function which awaits it. */
const COMBINATOR = /Promise\.\w+ \(index (\d+)\)\n(.*)/g;

export class OrderCheck {
  /** For each combinator whose branches have awaited something else: the branch that has used each name. */
  readonly #users = new Map<Branch, Map<string, Map<string, string>>>();

  /** Whether a replay could give this step another's value. `isPrompt` if only a result has led to it. */
  isUnordered(branch: Branch, name: string, isPrompt: boolean): boolean {
    if (isPrompt && !this.#users.has(branch)) return false;
    const sites = this.#users.get(branch) ?? new Map<string, Map<string, string>>();
    for (const [, index = "", site = ""] of stack(FRAMES).matchAll(COMBINATOR)) {
      if (!isPrompt && !sites.has(site)) this.#users.set(branch, sites.set(site, new Map()));
      const users = sites.get(site);
      if ((users?.get(name) ?? index) !== index) return true;
      users?.set(name, index);
    }
    return false;
  }
}
