import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";

/** This file is in js/src/cli, and once built in js/dist/cli. */
export const PACKAGE_ROOT = resolve(import.meta.dirname, "../../..");

/** The nearest `name` in `dir` or above it. */
export function findUp(dir: string, name: string): string | undefined {
  const path = join(dir, name);
  if (existsSync(path)) return path;
  return dirname(dir) === dir ? undefined : findUp(dirname(dir), name);
}

/** With forward slashes, which every shell and configuration file accepts. */
export function relativePath(path: string, from = process.cwd()): string {
  return relative(from, path).replaceAll(sep, "/") || ".";
}

/** A word of a command that the user is to type. */
export function shellWord(word: string): string {
  return /^[\w./@-]+$/.test(word) ? word : JSON.stringify(word);
}

/** An option of such a command, or nothing if it has no value. */
export function flag(name: string, value?: string): string {
  return value ? ` --${name} ${shellWord(value)}` : "";
}
