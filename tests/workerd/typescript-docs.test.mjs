import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PAGES } from "./support/docs.mjs";
import { ROOT } from "./support/harness.mjs";
import { RECIPE_PAGES, writeGivens, writeReadmeExample, writeRecipes } from "./support/recipes.mjs";

/** Inside the repository, where "d1q" resolves to the built package. */
const DIR = join(ROOT, "target/typescript-docs");
/** `Kinds` holds for a whole program, so an example that declares it is compiled apart, in this folder. */
const DECLARING = "declaring";
const TSC = join(ROOT, "node_modules/typescript/bin/tsc");
const CONFIG = {
  extends: join(ROOT, "js/tsconfig.json"),
  compilerOptions: { rootDir: ".", declaration: false, types: ["@cloudflare/workers-types", "node"] },
  include: ["."],
  exclude: [DECLARING],
};

test("the TypeScript in the README and the manual compiles against the built package, and its handler test passes", () => {
  rmSync(DIR, { recursive: true, force: true });
  writeGivens(DIR);
  mkdirSync(join(DIR, DECLARING));
  for (const folder of [".", DECLARING]) writeFileSync(join(DIR, folder, "tsconfig.json"), JSON.stringify(CONFIG));
  writeReadmeExample(DIR);
  for (const page of RECIPE_PAGES) writeRecipes(DIR, page);
  const selfContained = PAGES.filter((page) => page !== "README.md" && !RECIPE_PAGES.includes(page));
  const pages = selfContained.map((page) => readFileSync(join(ROOT, page), "utf8"));
  const blocks = [...pages.join("\n").matchAll(/```ts\n(?:\/\/ (\S+\.ts)\n)?(.*?)```/gs)];
  for (const [place, [, name = `${place}.ts`, code]] of blocks.entries()) {
    writeFileSync(join(DIR, code.includes('declare module "d1q"') ? DECLARING : ".", name), code);
  }

  for (const args of [[TSC], [TSC, "--project", DECLARING], ["welcome.test.ts"]]) {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: DIR, encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
  }
});
