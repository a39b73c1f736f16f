import assert from "node:assert/strict";
import { cpSync, globSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, before, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { Receiver } from "../../rig/receiver.ts";
import { until } from "../../rig/until.ts";
import { envWithoutRust, NpmProject, ROOT, temporaryDir } from "./support/npm.mjs";
import { copyWorkingTree } from "./support/working-tree.mjs";

const SECRET = `whsec_${btoa("a secret for the install tests")}`;
/** How drizzle-kit opens a local database. */
const SQLITE_DRIVER = "@libsql/client@0.18.0";
const VITE = ["vite@8.4.6", "@cloudflare/vite-plugin@1.72.0"];

// One install serves every test. They run in order, as one user's days with the shop.
const dir = temporaryDir(after);
const env = envWithoutRust(join(dir, "bin"));
const shop = new NpmProject(join(dir, "examples/shop"), env);
const migrate = (project, ...flags) => project.npx("wrangler", "d1", "migrations", "apply", "DB", "--local", ...flags);

before(async () => {
  await new NpmProject(ROOT).run("npm", "pack", "--pack-destination", dir);
  copyWorkingTree("examples/shop", shop.dir);
  await shop.run("npm", "install", "--save-dev", SQLITE_DRIVER, ...VITE);
  await shop.npx("d1q", "init");
  await migrate(shop);
});

async function startReceiver(t) {
  const receiver = await Receiver.start();
  t.after(() => receiver.stop());
  return receiver;
}

/** Gives the installed package one more migration, until test `t` ends. */
function upgradePackage(t) {
  const path = shop.path("node_modules/d1q/migrations/0999_later.sql");
  writeFileSync(path, "CREATE TABLE d1q_later (id INTEGER);");
  t.after(() => rmSync(path));
}

test("the tarball holds what runs and its manual, and no sources", () => {
  const entries = readdirSync(shop.path("node_modules/d1q"), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name).split("node_modules/d1q/")[1]);
  const NEEDED = /^(js\/dist\/.*\.(js|d\.ts|wasm)|build\/index(\.js|_bg\.wasm)|migrations\/.*\.sql|(docs\/)?[\w-]+\.md|LICENSE|package\.json)$/;

  assert.deepEqual(files.filter((name) => !NEEDED.test(name)), []);
  assert.ok(files.includes("docs/start-typescript.md"));
});

test("the shop type-checks and bundles for a deploy, with no Rust", async () => {
  await assert.rejects(shop.run("cargo", "--version"), { code: "ENOENT" });
  // With declarations, every type that it infers must also have a name in the package.
  await shop.npx("tsc", "--declaration");
  await shop.npx("wrangler", "deploy", "--dry-run", "--outdir", "bundle");

  assert.equal(readdirSync(shop.path("bundle")).filter((name) => name.endsWith(".wasm")).length, 1);
});

test("the shop's own tests pass in Cloudflare's Vitest plugin, and it has no SQL on d1q's tables", async () => {
  await shop.run("npm", "test", "--", "--silent");

  const sources = globSync("{src,test}/**/*.ts", { cwd: shop.dir });
  assert.deepEqual(sources.filter((name) => readFileSync(shop.path(name), "utf8").includes("d1q_")), []);
});

test("the shop commits an order and its signed webhook together, or neither", async (t) => {
  const receiver = await startReceiver(t);
  const vars = [`WAREHOUSE_URL=${receiver.url("/orders")}`, `WAREHOUSE_SECRET=${SECRET}`, `MAIL_URL=${receiver.url("/mail")}`];
  writeFileSync(shop.path(".dev.vars"), vars.join("\n"));
  const { origin, tick } = await shop.dev(t);
  const put = async (id, order) => {
    const body = JSON.stringify({ email: "ada@example.com", ...order });
    return (await fetch(`${origin}/orders/${id}`, { method: "PUT", body })).status;
  };
  const order = { item: "teapot", quantity: 2 };

  assert.deepEqual([await put("a1", order), await put("a1", order), await put("b2", { item: "cup" })], [201, 409, 400]);
  await tick();

  const { body, headers } = await receiver.received("/orders");
  assert.deepEqual(new Webhook(SECRET).verify(body, headers), { type: "order.placed", data: { id: "a1", ...order } });
  const rows = await shop.sql("SELECT orders.id FROM orders, d1q_jobs WHERE kind = 'orderPlaced'");
  assert.deepEqual([rows, receiver.requestsTo("/orders").length], [[{ id: "a1" }], 1]);
});

test("an upgrade copies only the new migration, and drizzle-kit numbers its own as before", async (t) => {
  upgradePackage(t);
  await shop.npx("d1q", "init");
  await shop.npx("drizzle-kit", "generate", "--custom", "--name", "a_seed");

  const ours = readdirSync(shop.path("node_modules/d1q/migrations")).sort();
  const applied = ["0000_orders.sql", ...ours.map((name) => `0000_orders_d1q_${name.slice(0, 4)}.sql`), "0001_a_seed.sql"];
  writeFileSync(shop.path("migrations/0001_a_seed.sql"), "INSERT INTO d1q_later VALUES (1);");
  await migrate(shop);
  assert.deepEqual((await shop.sql("SELECT name FROM d1_migrations ORDER BY id")).map(({ name }) => name), applied);
  const { entries } = JSON.parse(readFileSync(shop.path("migrations/meta/_journal.json"), "utf8"));
  assert.deepEqual(entries.map(({ tag }) => tag), ["0000_orders", "0001_a_seed"]);
});

test("drizzle-kit push and pull finish, and touch nothing of d1q's", async () => {
  const state = shop.path(".wrangler/state/v3/d1/miniflare-D1DatabaseObject");
  const file = join(state, readdirSync(state).find((name) => /^[0-9a-f]+\.sqlite$/.test(name)));
  const inDatabase = (sql) => {
    const db = new DatabaseSync(file);
    const rows = db.prepare(sql).all();
    db.close();
    return rows;
  };
  const ours = () => ["SELECT * FROM sqlite_master WHERE tbl_name GLOB 'd1q_*'", "SELECT * FROM d1q_jobs"].map(inDatabase);
  const config = `import shop from "./drizzle.config";
    export default { ...shop, out: "pulled", dbCredentials: { url: ${JSON.stringify(`file:${file}`)} } };`;
  writeFileSync(shop.path("local.config.ts"), config);
  inDatabase("INSERT INTO d1q_jobs (kind) VALUES ('kept')");
  inDatabase("ALTER TABLE orders DROP COLUMN quantity");
  inDatabase("DELETE FROM orders");
  const original = ours();

  await shop.npx("drizzle-kit", "push", "--config", "local.config.ts");
  await shop.npx("drizzle-kit", "pull", "--config", "local.config.ts");

  const pulled = readFileSync(shop.path("pulled/schema.ts"), "utf8");
  assert.match(pulled, /quantity: integer/);
  assert.doesNotMatch(pulled + readFileSync(shop.path("pulled/relations.ts"), "utf8"), /d1q/i);
  assert.deepEqual(ours(), original);
});

test("the standalone scaffold runs jobs from its application's database, by the steps that init prints", async (t) => {
  const receiver = await startReceiver(t);
  const app = new NpmProject(join(dir, "app"), env);
  mkdirSync(app.dir);
  symlinkSync(shop.path("node_modules"), app.path("node_modules"));
  cpSync(join(ROOT, "examples/shop/wrangler.jsonc"), app.path("wrangler.jsonc"));
  const steps = await app.npx("d1q", "init", "--standalone");
  const flagsOf = (command) => new RegExp(`npx wrangler ${command} (.*)`).exec(steps)[1].split(" ");
  const { origin, tick } = await app.dev(t, ...flagsOf("dev"));
  // A tick only asks a runner, so the missing tables fail a later one.
  const failure = await until("a tick to fail", () => tick().then(() => undefined, (error) => error));
  assert.match(failure.stderr, /the tick failed/);

  upgradePackage(t);
  assert.match(await migrate(app, ...flagsOf("d1 migrations apply DB --local")), /0999_later\.sql/);
  await app.sql(`INSERT INTO d1q_jobs (kind, payload) VALUES ('http', json_object('url', '${receiver.url("/hook")}'))`);
  await until("the job to run and health to clear", async () => {
    await tick();
    return receiver.requestsTo("/hook").length > 0 && (await fetch(`${origin}/health`)).ok;
  });

  assert.equal(receiver.requestsTo("/hook").length, 1);
});

test("a Vite project with Cloudflare's plugin runs a job on a runner", async (t) => {
  const app = new NpmProject(join(dir, "vite-app"), env);
  cpSync(join(import.meta.dirname, "vite-app"), app.dir, { recursive: true });
  symlinkSync(shop.path("node_modules"), app.path("node_modules"));
  await app.npx("d1q", "init", "--runners");
  // As one file, since `migrations apply` starts workerd again for each.
  const migrations = readdirSync(app.path("migrations")).sort().map((name) => readFileSync(app.path(`migrations/${name}`), "utf8"));
  writeFileSync(app.path("schema.sql"), migrations.join("\n"));
  await app.npx("wrangler", "d1", "execute", "DB", "--local", "--file", "schema.sql");
  cpSync(app.path(".wrangler/state"), app.path("migrated"), { recursive: true });

  async function assertRunsJob(t, command) {
    // The server before this one was stopped while its runner held a lease.
    rmSync(app.path(".wrangler/state"), { recursive: true });
    cpSync(app.path("migrated"), app.path(".wrangler/state"), { recursive: true });
    const { origin, tick } = await app.vite(t, command);
    assert.equal((await fetch(origin, { method: "POST", body: "21" })).status, 202);
    await tick();

    const job = await until("the job to end", async () => (await fetch(origin)).json());
    assert.deepEqual(job, { state: "succeeded", result: "42", source: "runner" });
  }

  await t.test("under vite dev", (t) => assertRunsJob(t, "dev"));
  await t.test("from the output of vite build, which wrangler accepts for a deploy", async (t) => {
    await app.npx("vite", "build");
    writeFileSync(app.path("worker.js"), "throw new Error('the build was not used');");
    assert.match(await app.npx("wrangler", "deploy", "--dry-run"), /\.wasm.*env\.D1Q_RUNNERS/s);
    await assertRunsJob(t, "preview");
  });
});

test("the installed command splits a dump with the project's wrangler", async () => {
  writeFileSync(shop.path("dump.sql"), "INSERT INTO notes VALUES ('BEGIN TRANSACTION');");
  await shop.npx("d1q", "split-dump", "dump.sql", "import.sql");

  assert.doesNotMatch(readFileSync(shop.path("import.sql"), "utf8"), /BEGIN TRANSACTION/);
});
