// Where a binding's migrations lie, and which of them wrangler applies.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ConfigFile, Database } from "./config/file.ts";
import { Failure } from "./failure.ts";
import { PACKAGE_ROOT, relativePath } from "./paths.ts";

/** What follows a migration's name in its path: each is a file, or a folder with one file. */
export const FLAT = ".sql";
export const NESTED = "/migration.sql";
export const BOTH_PATTERN = "**/*.sql";

/** The layouts that each `migrations_pattern` matches. */
const PATTERNS: Record<string, string[]> = {
  "*.sql": [FLAT],
  "*/migration.sql": [NESTED],
  "**/migration.sql": [NESTED],
  "*/*.sql": [NESTED],
  [BOTH_PATTERN]: [FLAT, NESTED],
};

export interface Migration {
  name: string;
  suffix: string;
  path: string;
  sql: string;
}

export interface Folder {
  dir: string;
  /** Of the migrations that wrangler applies. It passes over the others. */
  suffixes: string[];
  /** The folder of the wrangler configuration. */
  projectDir: string;
}

export function migrationsDir(config: ConfigFile, database: Database): string {
  return resolve(config.dir, withSlashes(database.migrations_dir ?? "migrations"));
}

export function folderOf(config: ConfigFile, database: Database): Folder {
  const folder = { dir: migrationsDir(config, database), projectDir: config.dir };
  const { binding, migrations_dir, migrations_pattern } = database;
  if (migrations_pattern === undefined) return { ...folder, suffixes: [FLAT] };
  if (migrations_dir === undefined) throw new Failure(`${binding} has a migrations_pattern, so wrangler needs its migrations_dir too`);
  const suffixes = PATTERNS[relativePath(resolve(config.dir, withSlashes(migrations_pattern)), folder.dir)];
  if (Array.isArray(suffixes)) return { ...folder, suffixes };
  throw new Failure(
    `the migrations_pattern of ${binding} is none of ${Object.keys(PATTERNS).join(", ")} in its migrations_dir. ` +
      `Copy ${relativePath(join(PACKAGE_ROOT, "migrations"))} and add the cron trigger by hand`,
  );
}

/** The numbered migrations of either layout, in wrangler's order. */
export function list(dir: string): Migration[] {
  if (!existsSync(dir)) return [];
  return readdirSync(dir)
    .filter(digitsOf)
    .sort((a, b) => parseInt(a) - parseInt(b) || (a < b ? -1 : 1))
    .flatMap((entry) => {
      const isFolder = statSync(join(dir, entry), { throwIfNoEntry: false })?.isDirectory();
      const name = isFolder ? entry : entry.replace(/\.sql$/, "");
      const suffixes = isFolder ? readdirSync(join(dir, entry)).map((file) => `/${file}`) : [entry.slice(name.length)];
      return suffixes.filter((suffix) => suffix.endsWith(".sql")).map((suffix) => read(dir, name, suffix));
    });
}

export function digitsOf(name: string): string {
  return /^\d*/.exec(name)?.[0] ?? "";
}

function read(dir: string, name: string, suffix: string): Migration {
  const path = join(dir, name + suffix);
  return { name, suffix, path, sql: readFileSync(path, "utf8").replaceAll("\r\n", "\n") };
}

/** Wrangler accepts Windows' separator on every system. */
function withSlashes(path: string): string {
  return path.replaceAll("\\", "/");
}
