import { describe } from "../input/describe.ts";
import { findLoss } from "../input/json.ts";

/** The engine keeps a cause of up to 10,000 bytes, and a UTF-16 unit can take three. */
const CAUSE_LENGTH = 3300;
const MESSAGE_LENGTH = 1000;

/** A step has failed for good. It is thrown alike on every replay, and if nothing catches it the job fails. */
export class StepError extends Error {
  override readonly name = "StepError";
  /** The step's name. */
  readonly step: string;
  /** What the step's work threw or gave to `fail`: its name, its message and those of its own fields that are JSON. */
  declare readonly cause?: Error & Record<string, unknown>;
  readonly #isStepError = true;

  constructor(message?: string, { step = "", ...options }: ErrorOptions & { step?: string } = {}) {
    super(message, options);
    this.step = step;
  }

  /** Unlike `instanceof`, this runs none of the value's own code. */
  static is(value: unknown): value is StepError {
    return typeof value === "object" && value !== null && #isStepError in value && value.#isStepError;
  }
}

/** What is stored of an error, so that a replay can throw its like. Fields that do not fit are left out. */
export function storeCause(thrown: unknown): string | undefined {
  try {
    const { name, message } = thrown instanceof Error ? thrown : { name: "Error", message: describe(thrown) };
    const kept: [string, unknown][] = Object.entries({ name: String(name), message: String(message).slice(0, MESSAGE_LENGTH) });
    let room = CAUSE_LENGTH - JSON.stringify(kept).length;
    for (const field of typeof thrown === "object" && thrown !== null ? Object.entries(thrown) : []) {
      const length = findLoss(field[1]) ? Infinity : JSON.stringify(field).length;
      if (length > room) continue;
      kept.push(field);
      room -= length;
    }
    return JSON.stringify(Object.fromEntries(kept));
  } catch {
    // A getter of the error has thrown. Its text is stored all the same.
    return undefined;
  }
}

export function readCause(json: string | undefined): ErrorOptions {
  if (json === undefined) return {};
  return { cause: Object.defineProperties(new Error(), Object.getOwnPropertyDescriptors(JSON.parse(json))) };
}
