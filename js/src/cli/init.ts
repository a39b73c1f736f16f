import { type Choice, chooseBinding, isSameDatabase, type Selection } from "./binding.ts";
import { findCloudflareConfig, noteCloudflareConfig, stepsByHand } from "./cloudflare-config.ts";
import { CONFIG_NAMES, ConfigFile } from "./config/file.ts";
import { planCron } from "./cron.ts";
import { noteEnvironments } from "./environments.ts";
import { Failure } from "./failure.ts";
import { folderOf, migrationsDir } from "./layout.ts";
import { hasOurMigrations, planMigrations } from "./migrations.ts";
import { nextSteps } from "./next-steps.ts";
import { relativePath, shellWord } from "./paths.ts";
import { Plan } from "./plan.ts";
import { notePublicFetch } from "./public-fetch.ts";
import { planRunners } from "./runners.ts";
import { findScaffold } from "./scaffolds.ts";

/** Readies the application's own Worker to run the queue. */
export function init(selection: Selection & { runners?: boolean }): void {
  const unreadable = findCloudflareConfig(selection.config);
  if (unreadable) throw new Failure(stepsByHand(unreadable, selection.runners));
  const config = ConfigFile.find(selection.config);
  if (!config) {
    throw new Failure(`found none of ${CONFIG_NAMES.join(", ")}. Name one with --config, or make a Worker with --standalone`);
  }
  if (config.settings.pages_build_output_dir) {
    throw new Failure(`${config.name} is a Pages project, which cannot have a cron trigger. Use --standalone`);
  }
  const choice = chooseBinding(config, selection);
  const scaffold = findScaffold(config, choice.database);
  if (scaffold) {
    const hint = selection.runners ? `. To give it runners, run: npx d1q init --standalone ${shellWord(relativePath(scaffold.dir))} --runners` : "";
    throw new Failure(`the standalone Worker of ${scaffold.name} already has d1q's migrations for this database, and yours would apply them again${hint}`);
  }
  const plan = new Plan();
  checkOtherBindings(plan, config, choice);
  planCron(plan, config, selection.env);
  planMigrations(plan, folderOf(config, choice.database));
  if (selection.env === undefined) noteEnvironments(plan, config, choice.database, selection);
  noteCloudflareConfig(plan, config);
  notePublicFetch(plan, config, selection.env);
  if (selection.runners) planRunners(plan, config, selection.env);
  plan.steps.push(...nextSteps(config, choice.database.binding, selection));
  plan.carryOut();
}

function checkOtherBindings(plan: Plan, config: ConfigFile, { database, others }: Choice): void {
  const { binding } = database;
  for (const other of others) {
    const dir = migrationsDir(config, other);
    const sharesFolder = dir === migrationsDir(config, database);
    if (other.database_name === binding) {
      throw new Failure(`${binding} is also the database_name of ${other.binding}, so wrangler may migrate that one. Rename the binding`);
    }
    if (!isSameDatabase(database, other)) {
      if (sharesFolder) plan.notes.push(`${other.binding} has the same migrations_dir, so its database will get d1q's tables too.`);
    } else if (!sharesFolder) {
      if (hasOurMigrations(dir)) {
        throw new Failure(`${other.binding} is the same database and already has d1q's migrations. Use --binding ${other.binding}`);
      }
      plan.notes.push(`${other.binding} is the same database. Apply migrations by the name ${binding}: the database's name may pick ${other.binding}.`);
    }
  }
}
