// Built files that are committed, so that the crate builds without Node.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { ROOT } from "../bootstrap/paths.js";
import { announce, ScriptError } from "../bootstrap/shell.js";

interface Built {
  path: string;
  text: string;
}

/** Writes only the files that changed, since cargo and `wrangler dev` rebuild on any write. */
export function writeIfStale(files: Built[]): void {
  for (const { path, text } of files.filter(isStale)) {
    announce(`writing ${relative(ROOT, path)}`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

export function refuseIfStale(files: Built[]): void {
  const stale = files.find(isStale);
  if (stale) throw new ScriptError(`${relative(ROOT, stale.path)} is stale. Run \`npm run build\` and commit it.`);
}

function isStale({ path, text }: Built): boolean {
  return !existsSync(path) || readFileSync(path, "utf8") !== text;
}
