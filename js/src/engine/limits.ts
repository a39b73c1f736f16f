import { bytesOf } from "../input/encode.ts";
import type { Answer } from "../outcome.ts";
import { engine } from "./instance.ts";

interface Limits {
  result: { bytes: number };
  progress: { bytes: number };
  checkpoint: { bytes: number; error: string };
  stepValue: { bytes: number; error: string };
  effects: { bytes: number; error: string };
}

let limits: Limits | undefined;

/**
 * Cuts or refuses what the engine would, before it is copied in, because wasm memory never shrinks. An error has been
 * cut already, by `describe`.
 */
export function withinLimits(answer: Answer, of: "job" | "step"): Answer {
  if (!("done" in answer)) return answer;
  limits ??= JSON.parse(engine().limits()) as Limits;
  const { result, checkpoint, effects = [], enqueue = [] } = answer.done;
  const written: unknown[] = [];
  for (const { sql, params = [] } of effects) for (const value of [sql, ...params]) written.push(value);
  for (const child of enqueue) written.push(...Object.values(child));
  if (isOver(limits.effects, written)) return { fail: { error: limits.effects.error } };
  if (isOver(limits.checkpoint, [checkpoint])) return { fail: { error: limits.checkpoint.error } };
  if (of === "step") return isOver(limits.stepValue, [result]) ? { fail: { error: limits.stepValue.error } } : answer;
  if (result === undefined || !isOver(limits.result, [result])) return answer;
  const cut = engine().cutResult(result.slice(0, limits.result.bytes), bytesOf(result));
  return { done: { ...answer.done, result: cut } };
}

export function progressWithinLimit(json: string): string {
  limits ??= JSON.parse(engine().limits()) as Limits;
  if (!isOver(limits.progress, [json])) return json;
  return engine().cutProgress(json.slice(0, limits.progress.bytes), bytesOf(json));
}

/** Counts only text and bytes, so it never refuses what the engine would take. */
function isOver(limit: { bytes: number }, values: unknown[]): boolean {
  const sized = values.filter((value) => typeof value === "string" || value instanceof Uint8Array);
  const length = sized.reduce((sum, value) => sum + value.length, 0);
  // A UTF-16 unit takes one to three bytes, so text is encoded only when its length does not decide.
  if (length * 3 <= limit.bytes) return false;
  return length > limit.bytes || sized.reduce((sum, value) => sum + bytesOf(value), 0) > limit.bytes;
}
