// What drizzle-kit expects of a migrations folder.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Folder, list } from "./layout.ts";

const BREAKPOINT = "--> statement-breakpoint";
/** A semicolon inside a comment or quotes ends no statement. */
const TOKENS = /--.*|\/\*[^]*?\*\/|'[^']*'|"[^"]*"|\S/g;

/** Before 1.0, drizzle-kit keeps flat files, and applies only those in this journal. */
export function hasJournal({ dir }: Folder): boolean {
  return existsSync(join(dir, "meta/_journal.json"));
}

/** Before its first migration, only its configuration shows it. */
export function usesDrizzle({ dir, projectDir }: Folder): boolean {
  if (list(dir).some(({ name }) => existsSync(join(dir, name, "snapshot.json")))) return true;
  return readdirSync(projectDir).some((name) => /^drizzle\b.*\.config\./.test(name));
}

/** `drizzle-kit migrate` takes the text between two breakpoints for one statement. To other tools they are comments. */
export function withBreakpoints(sql: string): string {
  if (sql.includes(BREAKPOINT)) return sql;
  const code = [...sql.matchAll(TOKENS)].filter(([token]) => !/^(--|\/\*)/.test(token));
  // It fails on an empty statement, so the last one gets no breakpoint.
  const ends = code.slice(0, -1).flatMap(({ 0: token, index }) => (token === ";" ? index + 1 : []));
  return [0, ...ends].map((start, n) => sql.slice(start, ends[n]).replace(/^\n/, "")).join(`\n${BREAKPOINT}\n`);
}
