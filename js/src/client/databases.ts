// Which database a queue's jobs go to.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { DEFAULT_DATABASE, MOST_DATABASES } from "../generated/store.ts";
import { refuse } from "../input/rules.ts";
import type { Producer } from "./producer.ts";

export function variable(env: object, name: string): string | undefined {
  const value: unknown = Reflect.get(env, name);
  return value === undefined || value === null ? undefined : String(value);
}

/** The names of all the databases that it covers, which is one once a choice has been made. */
export function databaseNames({ db, choice }: Producer, env: unknown): string[] {
  if (typeof env !== "object" || env === null) refuse("env", "the Worker's environment", env);
  const listed = namesIn(variable(env, "D1Q_DATABASES") ?? "");
  // Nothing would run the jobs of the databases that it names.
  if (db && listed.length > 0) throw new TypeError("d1q: with D1Q_DATABASES, leave out the option db");
  const names = listed.length > 0 ? listed : [DEFAULT_DATABASE];
  if (!choice) return names;
  if ("key" in choice) return [homeOf(choice.key, names)];
  if (names.includes(choice.name)) return [choice.name];
  throw new Error(`d1q: database ${JSON.stringify(choice.name)} is not in D1Q_DATABASES`);
}

/** The one database that it writes to. */
export function database(producer: Producer, env: unknown): { name: string; db: D1Database } {
  const [name = DEFAULT_DATABASE, another] = databaseNames(producer, env);
  if (another) throw new Error("d1q: choose one of D1Q_DATABASES first, with forKey or inDatabase");
  const db: D1Database | undefined = producer.db ? producer.db(env) : Reflect.get(env as object, name);
  if (typeof db?.prepare === "function") return { name, db };
  if (producer.db) refuse("db(env)", "a D1 binding", db);
  throw new Error(`d1q: ${name} must be a D1 binding: see [[d1_databases]]`);
}

function namesIn(list: string): string[] {
  const names = list.split(/[,\s]+/).filter(Boolean);
  if (names.every((name) => /^[\w$-]+$/.test(name)) && new Set(names).size === names.length && names.length <= MOST_DATABASES) return names;
  const expected = `up to ${MOST_DATABASES} different binding names, with commas between them`;
  throw new Error(`d1q: D1Q_DATABASES must be ${expected}, not ${JSON.stringify(list)}`);
}

/** As Rust's `for_key`: the name for which the SHA-256 of itself, a line feed and the key is greatest. */
function homeOf(key: string, names: string[]): string {
  const scored = names.map((name) => ({ name, score: bytesToHex(sha256(utf8ToBytes(`${name}\n${key}`))) }));
  return scored.reduce((best, next) => (next.score > best.score ? next : best)).name;
}
