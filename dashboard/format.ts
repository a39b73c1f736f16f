import type { Count } from "./types.ts";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export const number = (value: number) => value.toLocaleString("en");

export const count = ({ count, more }: Count) => number(count) + (more ? "+" : "");

export const plural = (value: number, noun: string) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Rounded down to its largest unit. */
export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${number(Math.floor(ms / size))} ${unit}`;
}

/** For a setting, which must not be rounded. */
export function exactDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0) ?? ["ms", 1];
  return `${number(ms / size)} ${unit}`;
}

export function relative(at: number): string {
  const ahead = at - Date.now();
  if (Math.abs(ahead) < 5000) return "just now";
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

export const clock = (at: number) => new Date(at).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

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
