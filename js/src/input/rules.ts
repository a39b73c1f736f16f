// Types do not reach JavaScript callers or values from a request, so every option is also checked when it is used.
import { describe } from "./describe.ts";
import { findLoss, type Loss } from "./json.ts";

/** Checks the value called `name`, and gives it in the form that the engine reads. */
export type Rule<T> = (value: unknown, name: string) => T;

/** A rule for each option, so that a new one does not compile until it has a rule. */
export type RulesFor<Options> = Record<keyof Options, Rule<unknown>>;

/** Milliseconds, or a number with its unit, such as `"30s"` or `"2 hours"`. */
export type Duration = number | `${number}${keyof typeof UNITS}` | `${number} ${keyof typeof WORDS}${"" | "s"}`;

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const WORDS = { millisecond: 1, second: UNITS.s, minute: UNITS.m, hour: UNITS.h, day: UNITS.d, week: 7 * UNITS.d };
const PLURALS = Object.entries(WORDS).map(([word, ms]) => [`${word}s`, ms] as const);
const SPELLINGS = new Map([...Object.entries({ ...UNITS, ...WORDS }), ...PLURALS]);

/** Text is never quoted, since it may be a secret. */
export function refuse(name: string, expected: string, value: unknown): never {
  throw new TypeError(`d1q: ${name} must be ${expected}, not ${sortOf(value)}`);
}

function sortOf(value: unknown): string {
  if (value === null || ["undefined", "number", "boolean"].includes(typeof value)) return String(value);
  if (typeof value !== "object") return `a ${typeof value}`;
  const sort = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return `${/^[AEIO]/.test(sort) ? "an" : "a"} ${sort === "Object" || sort === "Array" ? sort.toLowerCase() : sort}`;
}

export const text: Rule<string> = (value, name) =>
  typeof value === "string" ? value : refuse(name, "a string", value);

export const flag: Rule<boolean> = (value, name) =>
  typeof value === "boolean" ? value : refuse(name, "true or false", value);

export const callback = <F>(value: unknown, name: string) =>
  typeof value === "function" ? (value as F) : refuse(name, "a function", value);

export function whole(least: number, most = 2 ** 31 - 1): Rule<number> {
  return (value, name) => {
    const fits = typeof value === "number" && Number.isInteger(value) && value >= least && value <= most;
    return fits ? value : refuse(name, `a whole number from ${least} to ${most}`, value);
  };
}

function spelt(text: string, name: string): number {
  const [, amount, unit = ""] = /^(\d*\.?\d+)\s*([a-z]+)$/i.exec(text.trim()) ?? [];
  // A capital M may mean months.
  const ms = unit === "M" ? undefined : SPELLINGS.get(unit.toLowerCase());
  if (ms) return Number(amount) * ms;
  throw new TypeError(`d1q: ${name} must be a duration with one number and one unit (${Object.keys(UNITS).join(", ")}), such as "90m"`);
}

export const duration: Rule<number> = (value, name) => {
  const ms = typeof value === "string" ? spelt(value, name) : value;
  const fits = typeof ms === "number" && ms >= 0 && ms <= Number.MAX_SAFE_INTEGER;
  return fits ? Math.round(ms) : refuse(name, 'a duration, such as 1500 (milliseconds) or "30s"', value);
};

export const moment: Rule<number> = (value, name) =>
  value instanceof Date && !Number.isNaN(value.getTime()) ? value.getTime() : refuse(name, "a valid Date", value);

export const json: Rule<string> = (value, name) => jsonOrLoss(value, name, findLoss(value));

export function jsonOrLoss(value: unknown, name: string, loss: Loss | undefined): string {
  if (!loss) return JSON.stringify(value);
  if ("value" in loss) return refuse(name + loss.path, "JSON", loss.value);
  const reason = "reason" in loss ? loss.reason : describe(loss.thrown);
  throw new TypeError(`d1q: ${name}${loss.path} is not JSON: ${reason}`);
}

/** A handler's work is done by now, and failing its job would invite a repeat. So the error is stored in its place. */
export const jobResult: Rule<string> = (value, name) => {
  try {
    return json(value, name);
  } catch (error) {
    // As `refused_result` in the engine has it, with the space.
    return `{ "refused":true,"error":${JSON.stringify(describe(error))}}`;
  }
};

export function oneOf<T extends string>(choices: readonly T[]): Rule<T> {
  return (value, name) => {
    if (choices.includes(text(value, name) as T)) return value as T;
    throw new TypeError(`d1q: ${name} must be one of ${choices.join(", ")}, not ${JSON.stringify(value)}`);
  };
}

export function optional<T>(rule: Rule<T>): Rule<T | undefined> {
  return (value, name) => (value === undefined ? undefined : rule(value, name));
}

export function listOf<T>(rule: Rule<T>): Rule<T[]> {
  return (value, name) =>
    Array.isArray(value)
      ? Array.from(value, (item, place) => rule(item, `${name}[${place}]`))
      : refuse(name, "an array", value);
}

export function recordOf<T>(rule: Rule<T>): Rule<Record<string, T>> {
  return (value, name) =>
    Object.fromEntries(Object.entries(object(value, name)).map(([key, item]) => [key, rule(item, `${name}.${key}`)]));
}

/** An object with these fields and no others. Those that their rules leave `undefined` are left out. */
export function fields<T>(rules: { [Field in keyof T]: Rule<T[Field]> }): Rule<T> {
  const known = Object.keys(rules) as (keyof T & string)[];
  return (value, name) => {
    const given = object(value, name);
    refuseOthers(given, name, known);
    const checked: Partial<T> = {};
    for (const key of known) {
      const field = rules[key](given[key], `${name}.${key}`);
      if (field !== undefined) checked[key] = field;
    }
    return checked as T;
  };
}

export function refuseOthers(given: object, name: string, known: string[]): void {
  const other = Object.keys(given).find((key) => !known.includes(key));
  if (other !== undefined) throw new TypeError(`d1q: ${name}.${other} is not one of ${known.join(", ")}`);
}

/** A Map, a Headers or a promise has no fields of its own, and would pass for an empty object. */
export const object: Rule<Record<string, unknown>> = (value, name) =>
  ["[object Object]", "[object Module]"].includes(Object.prototype.toString.call(value))
    ? (value as Record<string, unknown>)
    : refuse(name, "a plain object", value);
