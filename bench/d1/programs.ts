import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unstable_splitSqlQuery as splitStatements } from "wrangler";
import { ROOT } from "../../scripts/bootstrap/paths.js";

/** A Worker and its schema, held in memory so that a rebuild cannot change what is being measured. */
export interface Program {
  script: string;
  wasm?: Uint8Array<ArrayBuffer>;
  schema: string[];
}

const read = (...path: string[]) => readFileSync(join(ROOT, ...path), "utf8");

export const D1Q: Program = {
  script: read("build/index.js"),
  wasm: new Uint8Array(readFileSync(join(ROOT, "build/index_bg.wasm"))),
  schema: readdirSync(join(ROOT, "migrations"))
    .sort()
    .flatMap((name) => splitStatements(read("migrations", name))),
};

export const RECIPE: Program = {
  script: read("bench/d1/in-worker/recipe.js"),
  schema: splitStatements(read("bench/d1/recipe.sql")),
};
