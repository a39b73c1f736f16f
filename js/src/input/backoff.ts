import type { Backoff } from "../generated/options.ts";
import { duration, fields, optional, refuse, type Rule, type RulesFor } from "./rules.ts";

const factor: Rule<number> = (value, name) =>
  typeof value === "number" && value >= 1 && value < Infinity ? value : refuse(name, "a number from 1 up", value);

const waits = fields({ delay: duration, factor: optional(factor), max: optional(duration) } satisfies RulesFor<Backoff>);

export const backoff: Rule<Backoff> = (value, name) => (typeof value === "object" ? waits(value, name) : { delay: duration(value, name) });
