import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { splitStatements } from "../../../rig/split.ts";
import { ROOT } from "./harness.mjs";

export const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

/** The tables of the application that the docs' examples imagine. */
export const APPLICATION_TABLES = [
  ["CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER)"],
  ["CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, welcomed INTEGER NOT NULL DEFAULT 0)"],
  ["CREATE TABLE seats (id INTEGER PRIMARY KEY, owner TEXT, version INTEGER NOT NULL DEFAULT 0)"],
  ["CREATE TABLE tickets (seat INTEGER, owner TEXT)"],
];

/** A page's blocks in one language, all or under one heading. */
export function codeBlocks(language, page, heading) {
  let text = readFileSync(join(ROOT, page), "utf8");
  if (heading) {
    text = text.split(/^#+ /m).find((section) => section.startsWith(`${heading}\n`));
    assert.ok(text, `${page} has no heading "${heading}"`);
  }
  return [...text.matchAll(new RegExp(`\`{3}${language}\n(.*?)\`{3}`, "gs"))].map(([, block]) => block);
}

/** A page's `sql` blocks, each as a batch for `db.batch`. */
export function sqlBlocks(page, heading) {
  return codeBlocks("sql", page, heading).map((block) => splitStatements(block).map((sql) => [sql]));
}

/** The `ts` block of a page that begins with the comment `// name`. */
export function namedBlock(page, name) {
  const block = codeBlocks("ts", page).find((code) => code.startsWith(`// ${name}\n`));
  assert.ok(block, `${page} has no example called ${name}`);
  return block;
}
