import assert from "node:assert/strict";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { ENV, envWithoutRust, NpmProject, ROOT, temporaryDir } from "./support/npm.mjs";
import { copyWorkingTree } from "./support/working-tree.mjs";

const CONFIG = `name = "app"
main = "index.js"
compatibility_date = "2026-12-01"
d1_databases = [{ binding = "DB", database_name = "app", database_id = "app" }]
`;

const WORKER = `import { defineQueue, done, job } from "d1q";

const queue = defineQueue()({
  db: (env) => env.DB,
  jobs: { double: job({ run: async ({ n }) => done({ result: n * 2 }) }) },
});

export default { scheduled: queue.scheduled };
`;

const dir = temporaryDir(after);

async function commitWorkingTree() {
  const repository = new NpmProject(join(dir, "d1q"));
  copyWorkingTree(".", repository.dir);
  await repository.run("git", "init");
  await repository.run("git", "add", ".");
  await repository.run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false", "commit", "-m", "test");
  return `git+${pathToFileURL(repository.dir)}`;
}

test("the package installs by a git URL, building from source, and runs a handler", async (t) => {
  const quickBuild = { CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), D1Q_SKIP_WASM_OPT: "1" };
  const app = new NpmProject(join(dir, "app"), { ...ENV, ...quickBuild });
  mkdirSync(app.dir);
  const files = { "package.json": "{}", "wrangler.toml": CONFIG, "index.js": WORKER };
  for (const [name, text] of Object.entries(files)) writeFileSync(app.path(name), text);

  await app.run("npm", "install", await commitWorkingTree());
  // The tarball's test installs a wrangler of its own. Another copy would show nothing more.
  symlinkSync(join(ROOT, "node_modules/.bin/wrangler"), app.path("node_modules/.bin/wrangler"));
  await app.npx("d1q", "init");
  await app.npx("wrangler", "d1", "migrations", "apply", "DB", "--local");
  await app.sql(`INSERT INTO d1q_jobs (kind, payload) VALUES ('double', '{"n": 21}')`);
  await (await app.dev(t)).tick();

  assert.deepEqual(await app.sql("SELECT state, result FROM d1q_jobs"), [{ state: "succeeded", result: "42" }]);
});

test("npm ci in a clone builds nothing, and needs no Rust", async () => {
  const clone = new NpmProject(join(dir, "clone"), envWithoutRust(join(dir, "bin")));
  copyWorkingTree(".", clone.dir);

  assert.match(await clone.run("npm", "ci", "--omit=dev"), /prepare/);
  assert.deepEqual(["build", "js/dist", "target"].filter((name) => existsSync(clone.path(name))), []);
});
