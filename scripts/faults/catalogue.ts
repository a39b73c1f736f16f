import { globSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../bootstrap/paths.js";
import type { Fault } from "./fault.ts";

/** Every fault in `tests/faults/`. */
export async function loadFaults(): Promise<Fault[]> {
  const files = globSync("tests/faults/*.ts", { cwd: ROOT }).sort();
  const subjects: { default: Fault[] }[] = await Promise.all(files.map((file) => import(pathToFileURL(join(ROOT, file)).href)));
  return subjects.flatMap((subject) => subject.default);
}
