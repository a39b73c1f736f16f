import { refuse, type Rule } from "./rules.ts";

/** The part of an `ExecutionContext` that d1q uses. */
export interface Background {
  waitUntil(work: Promise<unknown>): void;
}

export const background: Rule<Background> = (value, name) =>
  typeof (value as Background | null)?.waitUntil === "function" ? (value as Background) : refuse(name, "the Worker's ExecutionContext", value);
