import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Failure } from "../failure.ts";
import { findUp, relativePath } from "../paths.ts";
import * as jsonc from "./jsonc.ts";
import type { Addition } from "./list.ts";
import * as toml from "./toml.ts";

/** In wrangler's order of preference. */
export const CONFIG_NAMES = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];
const BYTE_ORDER_MARK = "\ufeff";

export interface Database {
  binding: string;
  database_name?: string;
  database_id?: string;
  preview_database_id?: string;
  migrations_dir?: string;
  migrations_pattern?: string;
  migrations_table?: string;
}

/** An entry of `migrations`, which is about Durable Object classes and not about D1. */
export interface ClassMigration {
  tag: string;
  new_classes?: string[];
  new_sqlite_classes?: string[];
  renamed_classes?: { from: string; to: string }[];
  transferred_classes?: { to: string }[];
  deleted_classes?: string[];
}

export interface Environment {
  account_id?: string;
  compatibility_flags?: string[];
  triggers?: { crons?: string[] };
  d1_databases?: Database[];
  durable_objects?: { bindings?: { name: string; class_name: string; script_name?: string }[] };
  version_metadata?: { binding?: string };
  migrations?: ClassMigration[];
  exports?: Record<string, { type?: string }>;
}

interface Settings extends Environment {
  name?: string;
  env?: Record<string, Environment>;
  pages_build_output_dir?: string;
}

/** A wrangler configuration as it is written: nothing is inherited or filled in. */
export class ConfigFile {
  readonly path: string;
  readonly dir: string;
  /** For messages. */
  readonly name: string;
  readonly settings: Settings;
  readonly #format: typeof jsonc | typeof toml;
  readonly #mark: string;
  #text: string;

  /** The file at `path`, or else the one that wrangler would use here. */
  static find(path?: string): ConfigFile | undefined {
    const found = path ?? CONFIG_NAMES.map((name) => findUp(process.cwd(), name)).find(Boolean);
    return found ? new ConfigFile(resolve(found)) : undefined;
  }

  constructor(path: string) {
    this.path = path;
    this.dir = dirname(path);
    this.name = relativePath(path);
    if (!/\.(toml|jsonc?)$/.test(path)) throw new Failure(`${this.name} is not a .toml, .json or .jsonc file`);
    this.#format = path.endsWith(".toml") ? toml : jsonc;
    const text = readFileSync(path, "utf8");
    this.#mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    this.#text = text.slice(this.#mark.length);
    this.settings = this.#parse(this.#text, `cannot read ${this.name}`);
  }

  /** The named environment, or the top level. */
  environment(name?: string): Environment {
    if (name === undefined) return this.settings;
    const { env = {} } = this.settings;
    const found = Object.hasOwn(env, name) && env[name];
    if (found) return found;
    throw new Failure(`${this.name} has no environment ${name}. It has: ${Object.keys(env).join(", ") || "none"}`);
  }

  /** Gives the file's text with this addition and all earlier ones. `settings` and the file itself do not change. */
  add(path: string[], addition: Addition): string {
    const edited = this.#format.add(this.#text, path, addition);
    this.#parse(edited, `add ${JSON.stringify(addition)} to ${path.join(".")} in ${this.name} by hand, then run this again`);
    this.#text = edited;
    return this.#mark + edited;
  }

  #parse(text: string, complaint: string): Settings {
    try {
      return this.#format.parse(text) as Settings;
    } catch (error) {
      throw new Failure(`${complaint}: ${(error as Error).message}`);
    }
  }
}

/** The path to an environment's settings, or to the top level's. */
export function scope(env?: string): string[] {
  return env === undefined ? [] : ["env", env];
}
