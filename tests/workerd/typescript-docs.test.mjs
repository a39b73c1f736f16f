import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PAGES } from "./support/docs.mjs";
import { ROOT } from "./support/harness.mjs";

/** Inside the repository, where "d1q" resolves to the built package. */
const DIR = join(ROOT, "target/typescript-docs");
const CONFIG = {
  extends: join(ROOT, "js/tsconfig.json"),
  compilerOptions: { rootDir: ".", declaration: false, types: ["@cloudflare/workers-types", "node"] },
  include: ["."],
  exclude: [],
};

/** What the README's snippet takes the reader's Worker to have. */
const README_GIVENS = `
interface Env { DB: D1Database }
declare const app: { fetch(request: Request): Response };
declare const env: Env, email: string, insertUser: D1PreparedStatement;
declare function sendMail(email: string, key: string): Promise<void>;
`;

test("the TypeScript in the README and the manual compiles against the built package, and its handler test passes", () => {
  rmSync(DIR, { recursive: true, force: true });
  mkdirSync(DIR, { recursive: true });
  writeFileSync(join(DIR, "tsconfig.json"), JSON.stringify(CONFIG));
  writeFileSync(join(DIR, "readme-givens.d.ts"), README_GIVENS);
  const pages = PAGES.map((page) => readFileSync(join(ROOT, page), "utf8"));
  const blocks = [...pages.join("\n").matchAll(/```ts\n(?:\/\/ (\S+\.ts)\n)?(.*?)```/gs)];
  for (const [place, [, name = `${place}.ts`, code]] of blocks.entries()) writeFileSync(join(DIR, name), code);

  for (const args of [[join(ROOT, "node_modules/typescript/bin/tsc")], ["welcome.test.ts"]]) {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: DIR, encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
  }
});
