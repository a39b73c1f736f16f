import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { chooseBinding, environmentsWithD1, isSameDatabase, type Selection } from "./binding.ts";
import { findCloudflareConfig, noteSharingByHand } from "./cloudflare-config.ts";
import { CONFIG_NAMES, ConfigFile, type Database } from "./config/file.ts";
import { EVERY_MINUTE } from "./cron.ts";
import { Failure } from "./failure.ts";
import { migrationsDir } from "./layout.ts";
import { hasOurMigrations } from "./migrations.ts";
import { findUp, relativePath, shellWord } from "./paths.ts";
import { Plan } from "./plan.ts";
import { PUBLIC_FETCH } from "./public-fetch.ts";
import { missingForRunners, planRunners, RUNNER_CLASS, RUNNERS_BINDING, RUNNERS_TAG, VERSION_BINDING } from "./runners.ts";
import { MIGRATIONS_TABLE, SCAFFOLD_CONFIG as CONFIG } from "./scaffolds.ts";

const MAIN = "index.js";
const MODULE = "d1q/worker";

/** Scaffolds the standalone Worker. Its code and migrations stay in the package, so an upgrade reaches them. */
export function initStandalone(folder: string, selection: Selection & { runners?: boolean }): void {
  const dir = resolve(folder);
  const installed = findUp(dir, "node_modules/d1q");
  if (!installed) throw new Failure(`d1q is not installed in or above ${folder}, so a Worker there could not import it`);
  refuseOtherWorker(dir);

  const [main, config] = [join(dir, MAIN), join(dir, CONFIG)];
  const unreadable = findCloudflareConfig(selection.config);
  const found = unreadable ? undefined : ConfigFile.find(selection.config);
  const application = found?.path === config ? undefined : found;
  const plan = new Plan();
  if (!existsSync(main)) plan.writes.push({ path: main, text: `export { default, ${RUNNER_CLASS} } from "${MODULE}";\n` });
  else if (selection.runners || !existsSync(config)) planRunnerExport(plan, main);
  if (selection.runners && existsSync(config)) planScaffoldRunners(plan, new ConfigFile(config));
  if (!existsSync(config)) {
    const database = databaseToShare(application, selection);
    const migrations = relativePath(join(installed, "migrations"), dir);
    // A name that two applications or environments shared would let one deploy replace the other's Worker.
    const name = [application?.settings.name, selection.env, "d1q"].filter(Boolean).join("-");
    const account = application?.environment(selection.env).account_id ?? application?.settings.account_id;
    const text = configText(name, account, database ?? { binding: "DB", database_name: name }, migrations);
    plan.writes.push({ path: config, text });
    if (unreadable) noteSharingByHand(plan, unreadable, config);
    if (!database) {
      plan.notes.push(`before you deploy, make the database: npx wrangler d1 create ${shellWord(name)} --config ${shellWord(relativePath(config))}`);
    } else if (!database.database_id) {
      plan.notes.push(`before you deploy, set database_name and database_id in ${relativePath(config)}.`);
    }
  }
  plan.steps.push(...nextSteps(config, application));
  plan.carryOut();
}

function planScaffoldRunners(plan: Plan, config: ConfigFile): void {
  planRunners(plan, config);
  // No command can do it, since --env names an environment of the application.
  for (const [name, environment] of Object.entries(config.settings.env ?? {})) {
    const missing = missingForRunners(config, environment);
    if (missing) plan.notes.push(`${name} does not inherit bindings. To give it ${missing}, copy durable_objects and version_metadata into it.`);
  }
}

function planRunnerExport(plan: Plan, path: string): void {
  const text = readFileSync(path, "utf8");
  if (text.includes(RUNNER_CLASS)) return;
  const line = `export { ${RUNNER_CLASS} } from "${MODULE}";`;
  plan.writes.push({ path, text: `${text.trimEnd()}\n${line}\n`, edit: `exported ${RUNNER_CLASS}` });
}

/** The files of an earlier scaffold are the user's to edit, and are kept. */
function refuseOtherWorker(dir: string): void {
  for (const name of [...CONFIG_NAMES, MAIN]) {
    const path = join(dir, name);
    if (!existsSync(path)) continue;
    const text = readFileSync(path, "utf8");
    const isOurs = name === MAIN ? text.includes(MODULE) : name === CONFIG && text.includes(MIGRATIONS_TABLE);
    if (!isOurs) throw new Failure(`${relativePath(path)} is not the standalone Worker's. Name another folder`);
  }
}

function databaseToShare(application: ConfigFile | undefined, selection: Selection): Database | undefined {
  const isSelected = Boolean(selection.env ?? selection.binding);
  if (!application) {
    if (isSelected) throw new Failure("--env and --binding need the application's configuration. Name it with --config");
    return undefined;
  }
  if (!isSelected && !application.settings.d1_databases?.length && !environmentsWithD1(application).length) return undefined;

  const { database, others } = chooseBinding(application, selection);
  for (const binding of [database, ...others.filter((other) => isSameDatabase(database, other))]) {
    const dir = migrationsDir(application, binding);
    if (hasOurMigrations(dir)) {
      throw new Failure(`${relativePath(dir)} already has d1q's migrations, and the standalone Worker would apply them again`);
    }
  }
  return database;
}

function configText(name: string, account: string | undefined, database: Database, migrations: string): string {
  const { binding, database_name, database_id, preview_database_id } = database;
  // Wrangler picks the local database by the preview id, or else the id, or else the binding. An empty id counts as one.
  const localId = preview_database_id ?? (database_id === undefined && binding !== "DB" ? binding : undefined);
  const ids = optionalLine(6, "database_id", database_id) + optionalLine(6, "preview_database_id", localId);
  return `{
  "name": ${JSON.stringify(name)},${optionalLine(2, "account_id", account)}
  "main": "${MAIN}",
  "compatibility_date": "2026-12-01",
  // Lets a job call a Worker on your own zone or workers.dev.
  "compatibility_flags": ["${PUBLIC_FETCH}"],
  "triggers": { "crons": ["${EVERY_MINUTE}"] },
  // "paid" on Workers Paid.
  "vars": { "D1Q_PLAN": "free" },
  "d1_databases": [
    {
      "binding": "DB",
      "database_name": ${JSON.stringify(database_name ?? binding)},${ids}
      "migrations_dir": ${JSON.stringify(migrations)},
      // Kept apart from the application's own migrations, so that both can share a database.
      "migrations_table": "${MIGRATIONS_TABLE}"
    }
  ],
  // Runners, for slow jobs and exact times. Without the binding, each tick makes its own run.
  "durable_objects": { "bindings": [{ "name": "${RUNNERS_BINDING}", "class_name": "${RUNNER_CLASS}" }] },
  "migrations": [{ "tag": "${RUNNERS_TAG}", "new_sqlite_classes": ["${RUNNER_CLASS}"] }],
  // Lets runners tell a deploy from a crash, and move to the new code.
  "version_metadata": { "binding": "${VERSION_BINDING}" },
  "observability": { "enabled": true }
}
`;
}

function optionalLine(indent: number, key: string, value?: string): string {
  return value === undefined ? "" : `\n${" ".repeat(indent)}"${key}": ${JSON.stringify(value)},`;
}

function nextSteps(config: string, application?: ConfigFile): string[] {
  const wrangler = (command: string) => `npx wrangler ${command} --config ${shellWord(relativePath(config))}`;
  // Each configuration has its own local databases, unless it is told to use another's.
  const state = application ? ` --persist-to ${shellWord(relativePath(join(application.dir, ".wrangler/state")))}` : "";
  const local = [wrangler("d1 migrations apply DB --local") + state, wrangler("dev") + state, "npx d1q tick --every 2"];
  const remote = [wrangler("d1 migrations apply DB --remote"), wrangler("deploy")];
  return [
    ["Run it locally, and tick from another terminal:", ...local].join("\n"),
    ["Deploy, now and after each upgrade of the package:", ...remote].join("\n"),
  ];
}
