import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ROOT } from "../scripts/bootstrap/paths.js";

const require = createRequire(import.meta.url);
const KEPT = join(ROOT, "target/split-sql", require("wrangler/package.json").version);

/** As `wrangler d1 migrations apply` does. The answer is kept, since every test file asks and wrangler is slow to load. */
export function splitStatements(sql: string): string[] {
  const file = join(KEPT, `${hash("sha256", sql)}.json`);
  if (!existsSync(file)) {
    const { unstable_splitSqlQuery: split }: typeof import("wrangler") = require("wrangler");
    mkdirSync(KEPT, { recursive: true });
    // Other processes must not read half of it.
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(split(sql)));
    renameSync(`${file}.${process.pid}`, file);
  }
  return JSON.parse(readFileSync(file, "utf8"));
}
