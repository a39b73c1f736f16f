// Writes every fault into the code at once, each behind a switch, so that one build serves them all.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bootstrap/paths.js";
import { ScriptError } from "../bootstrap/shell.js";
import type { Edit, Fault } from "./fault.ts";

/** Text to put around a part of a file. */
interface Wrapping {
  edit: Edit;
  before: string;
  after: string;
}

/** What lets the switch reach the SQL. */
export const SQL_HOOK: Edit = {
  file: "src/sqlite/batch.rs",
  find: "connection.prepare_cached(statement.sql())",
  replace: "connection.prepare_cached(&crate::fault::in_sql(statement.sql()))",
};

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");

/** The files that differ from the checkout's. `D1Q_FAULT` switches on the fault that has its place in `faults`. */
export function weave(faults: Fault[]): Map<string, string> {
  const wrappings = faults.flatMap((fault, number) => fault.edits.map((edit) => wrapping(edit, number, fault.name)));
  const files = new Map([...Map.groupBy(wrappings, ({ edit }) => edit.file)].map(([file, own]) => [file, wrap(read(file), own)]));
  files.set("src/fault.rs", read("scripts/faults/switch.rs"));
  files.set("src/lib.rs", `${files.get("src/lib.rs") ?? read("src/lib.rs")}pub mod fault;\n`);
  files.set(SQL_HOOK.file, read(SQL_HOOK.file).replace(SQL_HOOK.find, SQL_HOOK.replace));
  return files;
}

function wrapping(edit: Edit, number: number, name: string): Wrapping {
  if (edit.file.endsWith(".sql")) return { edit, before: `/*<${number}*/`, after: `/*${number}|${edit.replace}|${number}*/` };
  return { edit, before: `(if crate::fault::is_on(${number}, ${JSON.stringify(name)}) { ${edit.replace} } else { `, after: " })" };
}

/** One part may lie within another, or be the same. */
function wrap(text: string, wrappings: Wrapping[]): string {
  const parts = wrappings.map((it) => ({ ...it, start: text.indexOf(it.edit.find), end: text.indexOf(it.edit.find) + it.edit.find.length }));
  parts.sort((a, b) => a.start - b.start || b.end - a.end);
  const between = (start: number, end: number): string => {
    const part = parts[0];
    if (!part || part.start >= end) return text.slice(start, end);
    if (part.end > end) throw new ScriptError(`${JSON.stringify(part.edit.find)} partly overlaps another fault in ${part.edit.file}`);
    parts.shift();
    return text.slice(start, part.start) + part.before + between(part.start, part.end) + part.after + between(part.end, end);
  };
  return between(0, text.length);
}
