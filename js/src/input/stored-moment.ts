import { moment, refuse, type Rule } from "./rules.ts";

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;
/** As for `run_at`, a smaller number is seconds. */
const FIRST_MS = 1e11;

/** A `Date`, or one as JSON has it: Unix time, or ISO 8601 text. Text with no zone is in UTC. */
export const storedMoment: Rule<number> = (value, name) => {
  if (value instanceof Date) return moment(value, name);
  const ms = typeof value === "string" ? parse(value) : typeof value === "number" ? value * (value < FIRST_MS ? 1000 : 1) : NaN;
  return new Date(ms).getTime() || (ms === 0 ? 0 : refuse(name, "a Date, Unix milliseconds or an ISO 8601 date", value));
};

function parse(text: string): number {
  const [, day = "", time = "00:00", zone = "Z"] = ISO.exec(text.trim().toUpperCase()) ?? [];
  // `Date` would read the 31st of February as a day in March.
  return new Date(day).toJSON()?.startsWith(day) ? Date.parse(`${day}T${time}${zone}`) : NaN;
}
