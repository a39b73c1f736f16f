import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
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

test("every link between the docs leads to a file", () => {
  for (const page of PAGES) {
    for (const [, target] of readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.ok(existsSync(join(ROOT, dirname(page), target)), `${page} links to ${target}`);
    }
  }
});
