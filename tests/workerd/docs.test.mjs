import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { APPLICATION_TABLES, PAGES, sqlBlocks } from "./support/docs.mjs";
import { ROOT, startWorker } from "./support/harness.mjs";

// No tick runs here, since the examples name hosts that are not ours.
for (const page of PAGES.filter((page) => sqlBlocks(page).length)) {
  test(`D1 accepts all the SQL in ${page}`, async (t) => {
    const { db } = await startWorker(t);
    await db.batch(APPLICATION_TABLES);
    for (const block of sqlBlocks(page)) await assert.doesNotReject(db.batch(block), block.join(";\n"));
  });
}

const anchorsOf = (path) =>
  [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));

test("every link between the docs leads to a file, and to a heading if it names one", () => {
  for (const page of [...PAGES, "CHANGELOG.md"]) {
    for (const [link, file, anchor] of readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      assert.ok(existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)), `${page} has the link ${link}`);
    }
  }
});

test("every test that the guarantees name exists", () => {
  const files = readdirSync(join(ROOT, "tests"), { recursive: true }).filter((name) => /\.(rs|test\.mjs)$/.test(name));
  const tests = files.map((name) => readFileSync(join(ROOT, "tests", name), "utf8")).join("\n");
  const named = [...readFileSync(join(ROOT, "docs/guarantees.md"), "utf8").matchAll(/\| `([^`]+)` \|$/gm)];

  assert.ok(named.length > 0);
  for (const [, name] of named) assert.ok(tests.includes(name), name);
});
