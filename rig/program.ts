import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type BuildOptions, buildSync } from "esbuild";
import { ROOT } from "../scripts/bootstrap/paths.js";
import { splitStatements } from "./split.ts";

/** A Worker's files by name, of which index.js is the main one. They are in memory, so a rebuild cannot change them. */
export type Modules = Record<string, Buffer>;

/** A Worker, and the statements of each of its migrations. */
export interface Program {
  modules: Modules;
  migrations: string[][];
}

export const BUNDLING = {
  bundle: true,
  format: "esm",
  conditions: ["workerd"],
  external: ["cloudflare:*", "node:*"],
  loader: { ".wasm": "copy" },
} satisfies BuildOptions;

/** The standalone Worker of a checkout that has been built. */
export function standalone(checkout = ROOT): Program {
  return { modules: readModules(join(checkout, "build")), migrations: readMigrations(join(checkout, "migrations")) };
}

/** `program` behind the module in `file`, which imports it as ./wrapped.js. */
export function wrap({ modules, migrations }: Program, file: string): Program {
  return { modules: { ...modules, "wrapped.js": modules["index.js"], "index.js": readFileSync(file) }, migrations };
}

/** The Worker in `file`, which imports the built npm package. */
export function application(file: string): Program {
  const alias = { d1q: join(ROOT, "js/dist/lib/index.js") };
  const { outputFiles } = buildSync({ ...BUNDLING, entryPoints: [file], alias, outfile: "index.js", write: false });
  const modules = Object.fromEntries(outputFiles.map(({ path, contents }) => [basename(path), Buffer.from(contents)]));
  return { modules, migrations: readMigrations(join(ROOT, "migrations")) };
}

export function readModules(dir: string): Modules {
  const names = readdirSync(dir).filter((name) => /\.(js|wasm)$/.test(name));
  return Object.fromEntries(names.map((name) => [name, readFileSync(resolve(dir, name))]));
}

export function readMigrations(dir: string): string[][] {
  const names = readdirSync(dir).filter((name) => name.endsWith(".sql"));
  return names.sort().map((name) => splitStatements(readFileSync(join(dir, name), "utf8")));
}
