import assert from "node:assert/strict";
import { appendFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { WASM_TARGET } from "../../scripts/toolchain/rust.ts";
import { ENV, envWithoutRust, NpmProject, ROOT, temporaryDir } from "./support/npm.mjs";
import { copyWorkingTree, TARGET } from "./support/working-tree.mjs";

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

/** The tarball's test has the optimized build. This one is about building at all. */
const UNOPTIMIZED = `[profile.release.package]
d1q.opt-level = 0
d1q-engine.opt-level = 0
d1q-worker.opt-level = 0
`;

const dir = temporaryDir(after);

/** A target folder with the checkout's compiled dependencies. The original holds the Worker that other tests are running. */
async function copyReleaseBuilds() {
  const copy = join(dir, "target");
  for (const folder of ["release", `${WASM_TARGET}/release`].filter((folder) => existsSync(join(TARGET, folder)))) {
    mkdirSync(dirname(join(copy, folder)), { recursive: true });
    // cargo compares the files' times more finely than Node copies them.
    await new NpmProject(TARGET).run("cp", "-Rp", folder, join(copy, folder));
  }
  return copy;
}

async function commitWorkingTree() {
  const repository = new NpmProject(join(dir, "d1q"));
  copyWorkingTree(".", repository.dir);
  appendFileSync(repository.path(".cargo/config.toml"), UNOPTIMIZED);
  await repository.run("git", "init");
  await repository.run("git", "add", ".");
  await repository.run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false", "commit", "-m", "test");
  return `git+${pathToFileURL(repository.dir)}`;
}

test("the package installs by a git URL, building from source, and runs a handler", async (t) => {
  const quickBuild = { CARGO_TARGET_DIR: await copyReleaseBuilds(), D1Q_SKIP_WASM_OPT: "1" };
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
