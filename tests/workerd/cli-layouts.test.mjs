// Migrations in folders, as drizzle-kit 1.0 keeps them, and the flat copies that `drizzle-kit up` leaves beside them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { withBreakpoints } from "../../js/src/cli/drizzle.ts";
import { ROOT } from "./support/harness.mjs";
import { createProject } from "./support/project.mjs";

const OURS = readdirSync(join(ROOT, "migrations")).sort().map((name) => [name.slice(0, 4), readFileSync(join(ROOT, "migrations", name), "utf8")]);
/** What 0.2.0 shipped. */
const EARLIER = OURS.slice(0, 12);
const NESTED = "db/*/migration.sql";
const USERS = { "db/20270105120000_users/migration.sql": "CREATE TABLE users (id INTEGER);", "db/20270105120000_users/snapshot.json": "{}" };

const config = (migrations_pattern) => ({
  "wrangler.json": JSON.stringify({ name: "app", d1_databases: [{ binding: "DB", database_id: "app", migrations_dir: "db", migrations_pattern }] }),
});
const flat = (migrations) => Object.fromEntries(migrations.map(([number, sql]) => [`db/0000_users_d1q_${number}.sql`, sql]));
const nested = (migrations) => Object.fromEntries(migrations.map(([number, sql]) => [`db/2027010512${number}_d1q_${number}/migration.sql`, sql]));
const copiedNumbers = (project) => Object.keys(project.files()).sort().flatMap((name) => /^db\/.*_d1q_(\d+)/.exec(name)?.[1] ?? []);
const NUMBERS = OURS.map(([number]) => number);

function schemaAfter(apply) {
  const db = new DatabaseSync(":memory:");
  apply(db);
  const rows = db.prepare("SELECT name, sql FROM sqlite_master WHERE tbl_name GLOB 'd1q_*' ORDER BY name").all();
  return [rows, db.prepare("SELECT version FROM d1q_schema").all()];
}

/** As drizzle-kit 1.0 does, it reads only folders, and runs the first statement between each two breakpoints. */
function assertDrizzleInstalls(project) {
  const files = Object.entries(project.files()).filter(([name]) => name.endsWith("/migration.sql")).sort();
  const statements = files.flatMap(([, sql]) => sql.split("--> statement-breakpoint"));

  assert.deepEqual(files.filter(([name]) => !/^db\/\d{14}_/.test(name)), []);
  assert.deepEqual(
    schemaAfter((db) => statements.forEach((sql) => db.prepare(sql).run())),
    schemaAfter((db) => OURS.forEach(([, sql]) => db.exec(sql))),
  );
}

for (const pattern of [undefined, NESTED, "db/**/*.sql", "./db/**/migration.sql", "db\\*\\*.sql"]) {
  test(`after drizzle-kit up, init adds only the new migrations, when the pattern is ${pattern}`, async (t) => {
    const project = createProject(t, { ...config(pattern), ...USERS, ...flat(EARLIER) });

    const { stdout } = await project.d1q("init");

    assert.deepEqual(copiedNumbers(project), NUMBERS);
    assert.match(stdout, /`drizzle-kit migrate` skips flat files/);
    assert.equal(/set .*migrations_pattern to "db\/\*\*\/\*.sql"/.test(stdout), pattern !== "db/**/*.sql");
    assert.match((await project.d1q("init")).stdout, /^Nothing to change/);
  });
}

test("by the pattern that init names, wrangler finds each migration in order, and the flat ones by the names that it recorded", async (t) => {
  const project = createProject(t, { ...config(NESTED), ...USERS, ...flat(EARLIER) });
  const [, pattern] = /migrations_pattern to "(.*)"/.exec((await project.d1q("init")).stdout);
  const next = { "db/20270105120002_orders/migration.sql": "" };
  for (const [name, text] of Object.entries({ ...config(pattern), ...next })) project.write(name, text);

  const { stdout } = await project.d1("migrations", "list", "DB");

  const added = NUMBERS.slice(EARLIER.length).map((number) => `db/20270105120001_d1q_${number}/migration.sql`);
  const expected = [...Object.keys(flat(EARLIER)), Object.keys(USERS)[0], ...added, ...Object.keys(next)];
  assert.deepEqual(stdout.match(/\S+\.sql/g).map((name) => `db/${name}`), expected);
});

test("init names migrations that were copied twice, and does not advise applying both", async (t) => {
  const project = createProject(t, { ...config(NESTED), ...USERS, ...flat(EARLIER), ...nested(EARLIER) });

  const { stdout } = await project.d1q("init");

  assert.match(stdout, /0000_users_d1q_0001.sql and \S+_d1q_0001\/migration.sql are the same migration/);
  assert.doesNotMatch(stdout, /migrations_pattern/);
});

const DRIZZLE_PROJECTS = {
  "a migration of its own": USERS,
  "no migration yet": { "drizzle.config.ts": "" },
  "copies that have no breakpoints": { ...USERS, ...nested(EARLIER) },
};

for (const [state, files] of Object.entries(DRIZZLE_PROJECTS)) {
  test(`drizzle-kit 1.0 can apply d1q's folders, in a project with ${state}`, async (t) => {
    const project = createProject(t, { ...config(NESTED), ...files });

    assert.doesNotMatch((await project.d1q("init")).stdout, /skips|passes over/);

    assertDrizzleInstalls(project);
    assert.match((await project.d1q("init")).stdout, /^Nothing to change.\n(?!.*differs)/s);
  });
}

test("without drizzle-kit, init edits no copy, since another tool may keep its checksum", async (t) => {
  const project = createProject(t, { ...config(NESTED), ...nested(OURS) });
  assert.doesNotMatch((await project.d1q("init")).stdout, /Edited db/);
});

test("breakpoints go only between statements", () => {
  const sql = "SELECT ';', \"a;\"; -- it's; one\nSELECT /* ; */ 2;\n-- the end;\n";
  assert.equal(withBreakpoints(sql), "SELECT ';', \"a;\";\n--> statement-breakpoint\n -- it's; one\nSELECT /* ; */ 2;\n-- the end;\n");
});

test("beside folders that wrangler passes over, init writes flat files and says so", async (t) => {
  const project = createProject(t, { ...config(), ...USERS });

  const { stdout } = await project.d1q("init");

  assert.match(stdout, /Created db\/20270105120001_d1q_0001.sql/);
  assert.match(stdout, /pass over db\/20270105120000_users\/migration.sql .* migrations_pattern to "db\/\*\*\/\*.sql"/);
});
