// Finds out from the text alone whether faults still fit the code.
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bootstrap/paths.js";
import type { Catcher, Edit, Fault } from "./fault.ts";

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");

/** Those that do not, each with the reason. */
export function findStale(faults: Fault[]): Map<Fault, string> {
  const rust = (pattern: string) => globSync(`${pattern}/**/*.rs`, { cwd: ROOT }).map(read).join("\n");
  const code = { simulation: rust("tests/simulation"), queue: rust("tests/queue"), recovery: rust("tests/recovery"), unit: rust("src") };
  const exists = (catcher: Catcher) =>
    new RegExp(`\\b${catcher.name.split("::").at(-1)}\\b`).test(code["sort" in catcher ? "simulation" : catcher.suite]);

  const stale = new Map<Fault, string>();
  for (const fault of faults) {
    const problems = [
      ...fault.edits.map(misfit),
      ...fault.caughtBy.map((catcher) => (exists(catcher) ? undefined : `there is no ${catcher.name}`)),
      fault.edits.length > 0 && fault.caughtBy.length > 0 ? undefined : "it needs an edit, and something to catch it",
      faults.find(({ name }) => name === fault.name) === fault ? undefined : "another fault has its name",
    ].filter((problem) => problem !== undefined);
    if (problems.length > 0) stale.set(fault, problems.join("; "));
  }
  return stale;
}

/** Why the edit cannot be made, if it cannot. */
export function misfit({ file, find, replace }: Edit): string | undefined {
  if (!existsSync(join(ROOT, file))) return `there is no ${file}`;
  const [before, ...after] = read(file).split(find);
  if (after.length !== 1) return `${file} has ${JSON.stringify(find)} ${after.length} times, and not once`;
  const isCut = /[\w.:]$/.test(before) || /^[\w(]/.test(after[0]);
  if (file.endsWith(".rs") && isCut) return `${JSON.stringify(find)} is not a whole expression in ${file}`;
  // The replacement waits in an SQL comment, which the comments of a fragment's own faults would end.
  if (file.endsWith(".sql") && /\{\w+\}/.test(replace)) return `its replacement in ${file} names a fragment`;
}
