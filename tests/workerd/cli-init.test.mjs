import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { unstable_getMiniflareWorkerOptions as workerOptionsOf } from "wrangler";
import { ConfigFile } from "../../js/src/cli/config/file.ts";
import { ROOT } from "./support/harness.mjs";
import { CLI, createProject } from "./support/project.mjs";

const MIGRATIONS = readdirSync(join(ROOT, "migrations")).sort().map((name) => readFileSync(join(ROOT, "migrations", name), "utf8"));
const [SCHEMA] = MIGRATIONS;
const DB = { binding: "DB", database_name: "app", database_id: "app-id" };
const TWIN = { ...DB, binding: "AUTH", migrations_dir: "auth" };
const CODE = { "cloudflare.config.ts": "export default {};" };
const INSTALLED = { "node_modules/d1q/package.json": "{}" };

const config = (settings) => ({ "wrangler.json": JSON.stringify({ name: "app", ...settings }) });
const bound = (...databases) => config({ d1_databases: databases });
const plain = (text) => text.replaceAll("--> statement-breakpoint\n", "");
const copies = (project) => Object.entries(project.files()).flatMap(([name, text]) => (plain(text) === SCHEMA ? name : []));
/** The text of each migration, in the order in which wrangler applies them. */
const inOrder = (project) =>
  Object.entries(project.files())
    .filter(([name]) => name.endsWith(".sql"))
    .sort(([a], [b]) => parseInt(a.split("/")[1]) - parseInt(b.split("/")[1]) || (a < b ? -1 : 1))
    .map(([, text]) => plain(text));

const PLACES = {
  "an application with no migrations": [bound(DB), "migrations/0001_d1q_0001.sql"],
  "a migrations_dir": [{ ...bound({ ...DB, migrations_dir: "db" }), "db/9_a.sql": "", "db/10_b.sql": "" }, "db/11_d1q_0001.sql"],
  "timestamps": [{ ...bound(DB), "migrations/20260101120000_a.sql": "" }, "migrations/20260101120001_d1q_0001.sql"],
  "drizzle-kit's journal": [
    { ...bound(DB), "migrations/0003_brave_owl.sql": "", "migrations/meta/_journal.json": "{}" },
    "migrations/0003_brave_owl_d1q_0001.sql",
  ],
  "a folder for each migration": [
    { ...bound({ ...DB, migrations_dir: "db", migrations_pattern: "db/*/migration.sql" }), "db/0004_a/migration.sql": "" },
    "db/0005_d1q_0001/migration.sql",
  ],
  "a copy made by hand": [{ ...bound(DB), "migrations/0007_queue.sql": SCHEMA }, "migrations/0007_queue.sql"],
};

for (const [place, [files, copy]] of Object.entries(PLACES)) {
  test(`init leaves one copy of the schema, however often it runs, given ${place}`, async (t) => {
    const project = createProject(t, files);
    await project.d1q("init");
    const afterFirst = project.files();

    assert.match((await project.d1q("init")).stdout, /^Nothing to change/);
    assert.deepEqual(copies(project), [copy]);
    assert.deepEqual(project.files(), afterFirst);
    assert.deepEqual(inOrder(project).filter((text) => MIGRATIONS.includes(text)), MIGRATIONS);
  });
}

for (const [copy, more] of [["0002_d1q_0001.sql"], ["0002_queue.sql"], ["0001_users_d1q_0001.sql", { "migrations/meta/_journal.json": "{}" }]]) {
  test(`init upgrades a project that has ${copy} with other comments, by adding the later migrations at the end`, async (t) => {
    const first = SCHEMA.replaceAll("-- ", "-- In other words: ");
    const own = { "migrations/0001_users.sql": "SELECT 1;", "migrations/0003_orders.sql": "SELECT 3;" };
    const project = createProject(t, { ...bound(DB), ...own, ...more, [`migrations/${copy}`]: first });

    const { stdout } = await project.d1q("init");

    assert.deepEqual(inOrder(project), ["SELECT 1;", first, "SELECT 3;", ...MIGRATIONS.slice(1)]);
    assert.match(stdout, /Apply the new migrations first/);
    assert.doesNotMatch(stdout, /differs from/);
  });
}

const REFUSALS = {
  "no configuration": [{}, [], /found none of wrangler.json/],
  "a broken configuration": [{ "wrangler.jsonc": '{\n"name" 1 }' }, [], /cannot read wrangler.jsonc: .* line 2/],
  "a broken TOML file": [{ "wrangler.toml": 'name = "app"\n\nmain = "a\n' }, [], /cannot read wrangler.toml: .* on line 3/],
  "an unfinished line of TOML": [{ "wrangler.toml": 'main =\nname = "app"\n' }, [], /cannot read wrangler.toml: .* line 2/],
  "a Pages project": [config({ pages_build_output_dir: "dist" }), [], /Pages project/],
  "no D1 binding": [config({}), [], /has no D1 binding/],
  "several bindings": [bound(TWIN, DB), [], /--binding: AUTH, DB/],
  "an unknown binding": [bound(DB), ["--binding", "DATA"], /no D1 binding DATA. It has: DB/],
  "a binding that is another's database_name": [bound({ ...TWIN, database_name: "DB" }, DB), ["--binding", "DB"], /database_name of AUTH/],
  "a database installed through another binding": [{ ...bound(TWIN, DB), "auth/0001_d1q.sql": SCHEMA }, ["--binding", "DB"], /Use --binding AUTH/],
  "bindings only in environments": [config({ env: { live: { d1_databases: [DB] } } }), [], /--env: live/],
  "an unknown environment": [bound(DB), ["--env", "live"], /no environment live/],
  "an unknown migrations_pattern": [bound({ ...DB, migrations_dir: "db", migrations_pattern: "db/**/up.sql" }), [], /migrations_pattern of DB/],
  "a migrations_pattern with no migrations_dir": [bound({ ...DB, migrations_pattern: "migrations/*.sql" }), [], /needs its migrations_dir/],
  "a cloudflare.config.ts": [CODE, [], /cloudflare.config.ts is code.*triggers.scheduled\(\{ schedule: "\* \* \* \* \*" \}\).*Copy the files of \S*migrations/s],
  "a cloudflare.config.ts that is to have runners": [CODE, ["--runners"], /D1qRunner: exports.*D1Q_RUNNERS: bindings.*CF_VERSION_METADATA/s],
  "a cloudflare.config.ts named by --config": [{ ...CODE, ...bound(DB) }, ["--config", "./cloudflare.config.ts"], /triggers.scheduled/],
  "an unknown option": [bound(DB), ["--force"], /^d1q: Unknown option '--force'/],
  "a standalone Worker that could not import d1q": [bound(DB), ["--standalone"], /d1q is not installed/],
  "a standalone Worker on top of another": [{ ...bound(DB), ...INSTALLED }, ["--standalone", "."], /wrangler.json is not the standalone/],
  "a standalone Worker after init": [{ ...bound(DB), ...INSTALLED, "migrations/0001_d1q.sql": SCHEMA }, ["--standalone"], /apply them again/],
};

for (const [fault, [files, args, stderr]] of Object.entries(REFUSALS)) {
  test(`init refuses ${fault} by name, and changes nothing`, async (t) => {
    const project = createProject(t, files);
    await assert.rejects(project.d1q("init", ...args), { code: 1, stderr });
    assert.deepEqual(project.files(), files);
  });
}

test("init keeps a copy that was edited, and says so", async (t) => {
  const project = createProject(t, { ...bound(DB), "migrations/0002_d1q_0001.sql": "-- edited" });

  assert.match((await project.d1q("init")).stdout, /0002_d1q_0001.sql differs from/);
  assert.deepEqual([project.read("migrations/0002_d1q_0001.sql"), copies(project)], ["-- edited", []]);
});

test("init follows --config and --env to that environment's folder, and repeats them in its steps", async (t) => {
  const settings = { d1_databases: [DB], env: { live: { d1_databases: [{ ...DB, migrations_dir: "live" }] } } };
  const project = createProject(t, { "api/app.json": JSON.stringify(settings) });

  const { stdout } = await project.d1q("init", "--config", "api/app.json", "--env", "live");

  assert.deepEqual(copies(project), ["api/live/0001_d1q_0001.sql"]);
  assert.match(stdout, /migrations apply DB --remote --config api\/app.json --env live$/m);
});

test("with two bindings to one database, the step that init prints installs the tables", async (t) => {
  const project = createProject(t, { ...bound(TWIN, DB), "auth/0001_users.sql": "CREATE TABLE users (id INTEGER);" });
  const countJobs = () => project.d1("execute", "AUTH", "--command", "SELECT count(*) AS jobs FROM d1q_jobs");
  const { stdout } = await project.d1q("init", "--binding", "DB");
  assert.match(stdout, /AUTH is the same database/);

  await project.d1("migrations", "apply", DB.database_name);
  await assert.rejects(countJobs(), /no such table/);

  await project.d1(.../npx wrangler d1 (.*) --local$/m.exec(stdout)[1].split(" "));
  assert.match((await countJobs()).stdout, /"jobs": 0/);
});

test("the standalone scaffold takes the application's database, and keeps later edits", async (t) => {
  const project = createProject(t, { ...bound(DB), ...INSTALLED });
  await project.d1q("init", "--standalone", "jobs");
  assert.match(project.read("jobs/wrangler.jsonc"), /"database_id": "app-id"/);
  project.write("jobs/wrangler.jsonc", project.read("jobs/wrangler.jsonc").replace('"free"', '"paid"'));
  const edited = project.files();

  assert.match((await project.d1q("init", "--standalone", "jobs")).stdout, /^Nothing to change/);
  assert.deepEqual(project.files(), edited);
});

const scaffoldOf = (project) => new ConfigFile(project.path("d1q-worker/wrangler.jsonc")).settings;

test("init names the command for each environment that inherits the trigger without the tables", async (t) => {
  const env = { live: { d1_databases: [{ ...DB, migrations_dir: "live" }] }, same: { d1_databases: [DB] }, bare: {} };
  const project = createProject(t, config({ d1_databases: [DB], env }));

  const { stdout } = await project.d1q("init");
  assert.match(stdout, /bare inherits the trigger but has no D1 binding DB/);
  assert.doesNotMatch(stdout, /same inherits/);

  await project.d1q(.../live inherits .* npx d1q (.*)$/m.exec(stdout)[1].split(" "));
  assert.deepEqual(copies(project).sort(), ["live/0001_d1q_0001.sql", "migrations/0001_d1q_0001.sql"]);
});

test("every command that init prints for an environment is one that it accepts", async (t) => {
  const triggers = { crons: [] };
  const env = { none: { triggers }, two: { triggers, d1_databases: [TWIN, DB] }, renamed: { triggers, d1_databases: [TWIN] }, bare: {} };
  const project = createProject(t, { "api/app.json": JSON.stringify({ d1_databases: [DB], env }) });

  const { stdout } = await project.d1q("init", "--runners", "--config", "api/app.json");

  const commands = [...stdout.matchAll(/(?<!Add one.*)npx d1q (init .*)$/gm)].map(([, command]) => command.split(" "));
  assert.deepEqual(commands.map((words) => words[words.indexOf("--env") + 1]), ["two", "two", "renamed", "renamed"]);
  assert.doesNotMatch(stdout, /--env none/);
  for (const command of commands) await project.d1q(...command);
});

test("beside a cloudflare.config.ts, init does not take another Worker's configuration from a folder above", (t) => {
  const files = { ...bound(DB), "api/cloudflare.config.ts": "" };
  const project = createProject(t, files);

  assert.match(spawnSync(process.execPath, [CLI, "init"], { cwd: project.path("api"), encoding: "utf8" }).stderr, /cloudflare.config.ts is code/);
  assert.deepEqual(project.files(), files);
});

test("when init can go on without reading a cloudflare.config.ts, it says what that leaves to do", async (t) => {
  assert.match((await createProject(t, { ...CODE, ...bound(DB) }).d1q("init")).stdout, /cloudflare.config.ts was left as it is/);
  assert.match((await createProject(t, { ...CODE, ...INSTALLED }).d1q("init", "--standalone")).stdout, /cannot read cloudflare.config.ts/);
});

test("init gives a Vite project Vite's commands, with its environment", async (t) => {
  const manifest = JSON.stringify({ devDependencies: { "@cloudflare/vite-plugin": "1" } });
  const project = createProject(t, { ...config({ env: { live: { d1_databases: [DB] } } }), "package.json": manifest });

  const { stdout } = await project.d1q("init", "--env", "live");

  assert.match(stdout, /CLOUDFLARE_ENV=live npx vite dev\s+npx d1q tick --port 5173/);
  assert.match(stdout, /CLOUDFLARE_ENV=live npx vite build\s+npx wrangler deploy$/m);
});

test("init suggests the flag for public fetches until it is set", async (t) => {
  const run = (compatibility_flags) => createProject(t, config({ d1_databases: [DB], compatibility_flags })).d1q("init");
  assert.match((await run([])).stdout, /global_fetch_strictly_public/);
  assert.doesNotMatch((await run(["global_fetch_strictly_public"])).stdout, /global_fetch_strictly_public/);
});

test("the standalone scaffold shares the local database of an application whose id is empty", async (t) => {
  const project = createProject(t, { ...bound({ ...DB, database_id: "" }), ...INSTALLED });
  await project.d1q("init", "--standalone");
  const localId = (config) => Object.values(workerOptionsOf(project.path(config)).workerOptions.d1Databases);

  assert.deepEqual(localId("d1q-worker/wrangler.jsonc"), localId("wrangler.json"));
});

test("the standalone scaffold invents no database id, copies the account, and makes fetches public", async (t) => {
  const project = createProject(t, { ...config({ account_id: "ours" }), ...INSTALLED });
  const { stdout } = await project.d1q("init", "--standalone");

  const { account_id, compatibility_flags, d1_databases: [database] } = scaffoldOf(project);
  assert.deepEqual([account_id, database.database_id, database.database_name], ["ours", undefined, "app-d1q"]);
  assert.deepEqual([...compatibility_flags], ["global_fetch_strictly_public"]);
  assert.match(stdout, /d1 create app-d1q/);
});

for (const database of [DB, { binding: "DATA" }]) {
  test(`init after init --standalone is refused for ${database.binding}, but not for another database`, async (t) => {
    const other = { binding: "OTHER", database_name: "other", database_id: "other-id", migrations_dir: "other" };
    const project = createProject(t, { ...bound(database, other), ...INSTALLED });
    await project.d1q("init", "--standalone", "workers/jobs", "--binding", database.binding);
    const before = project.files();

    await assert.rejects(project.d1q("init", "--binding", database.binding), { code: 1, stderr: /workers.jobs.wrangler.jsonc already has/ });
    assert.deepEqual(project.files(), before);
    await project.d1q("init", "--binding", "OTHER");
  });
}

test("split-dump does not overwrite a file", async (t) => {
  const project = createProject(t, { "dump.sql": "SELECT 1;" });
  await assert.rejects(project.d1q("split-dump", "dump.sql", "dump.sql"), { code: 1, stderr: /already exists/ });
  assert.equal(project.read("dump.sql"), "SELECT 1;");
});
