import type { Count } from "./types.ts";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

export const number = (value: number) => value.toLocaleString("en");

export const count = ({ count, more }: Count) => number(count) + (more ? "+" : "");

export const plural = (value: number, noun: string) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** In its two largest units, since one alone would make 46 hours into "1 d". */
export function duration(ms: number): string {
  const place = UNITS.findIndex(([, size]) => ms >= size);
  const [[unit, size] = ["ms", 1], smaller] = place < 0 ? [] : UNITS.slice(place);
  if (unit === "s") return `${Math.floor(ms / 100) / 10} s`;
  const rest = smaller ? Math.floor((ms % size) / smaller[1]) : 0;
  return `${number(Math.floor(ms / size))} ${unit}${rest ? ` ${rest} ${smaller?.[0]}` : ""}`;
}

/** For a setting, which must not be rounded. */
export function exactDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0) ?? ["ms", 1];
  return `${number(ms / size)} ${unit}`;
}

/** How far from now. Seconds are left out beside minutes, since a page is not redrawn that often. */
export function distance(at: number): string {
  const ahead = at - Date.now();
  const ms = Math.abs(ahead);
  if (ms < 5000) return "just now";
  const step = ms < 60_000 ? 1000 : 60_000;
  const length = duration(Math.round(ms / step) * step);
  return ahead > 0 ? `in ${length}` : `${length} ago`;
}

/** Names its zone, which is the browser's unless it knows `timeZone`. */
export function dateTime(at: number, timeZone?: string): string {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  try {
    return date.toLocaleString([], { year, month: "short", day: "numeric", ...CLOCK, timeZone, timeZoneName: "short" });
  } catch {
    return dateTime(at);
  }
}

/** A distance within the hour, and otherwise a date and time. */
export const relative = (at: number) => (Math.abs(at - Date.now()) < 3_600_000 ? distance(at) : dateTime(at));

export const clock = (at: number) => new Date(at).toLocaleTimeString([], CLOCK);

export const time = (at: number) => new Date(at).toLocaleTimeString([], { hourCycle: "h23" });

export const words = (name: string) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** Changes only the space between tokens. JSON.parse would round big integers and drop repeated keys. */
export function indentJson(text: string): string {
  let depth = 0;
  // The cap keeps a deeply nested payload from growing quadratically.
  const newline = () => "\n" + "  ".repeat(Math.max(0, Math.min(depth, 20)));
  return text.replace(/"[^"\\]*(?:\\[^][^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newline();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newline() + token;
    }
    if (token === ",") return token + newline();
    return token === ":" ? ": " : token.trim();
  });
}
