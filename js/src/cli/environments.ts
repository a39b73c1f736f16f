import type { ConfigFile, Database } from "./config/file.ts";
import { overridesWithoutTick } from "./cron.ts";
import { migrationsDir } from "./layout.ts";
import { hasOurMigrations } from "./migrations.ts";
import { flag } from "./paths.ts";
import type { Plan } from "./plan.ts";
import { missingForRunners } from "./runners.ts";

/** Names the command for each environment that the top level's changes do not reach. */
export function noteEnvironments(plan: Plan, config: ConfigFile, database: Database, options: { config?: string; runners?: boolean }): void {
  for (const [name, environment] of Object.entries(config.settings.env ?? {})) {
    const flags = ({ binding }: Database) => flag("config", options.config) + flag("env", name) + flag("binding", binding);
    const { triggers, d1_databases: databases = [] } = environment;
    const namesake = databases.find(({ binding }) => binding === database.binding);

    // It inherits the trigger but not the bindings, so it could tick with no tables.
    if (!triggers && !namesake) {
      plan.notes.push(`${name} inherits the trigger but has no D1 binding ${database.binding}. Add one, then run: npx d1q init${flags(database)}`);
    } else if (!triggers && namesake && migrationsDir(config, namesake) !== migrationsDir(config, database)) {
      const need = hasOurMigrations(migrationsDir(config, namesake)) ? "To keep it up to date" : "To give it d1q's tables";
      plan.notes.push(`${name} inherits the trigger but has its own migrations_dir. ${need}, run: npx d1q init${flags(namesake)}`);
    }

    // Without a database for the queue, init would refuse the commands below.
    const own = namesake ?? (databases.length === 1 ? databases[0] : undefined);
    if (!own) continue;
    if (overridesWithoutTick(environment)) plan.notes.push(`${name} has its own triggers. To give it d1q's, run: npx d1q init${flags(own)}`);
    const missing = options.runners && missingForRunners(config, environment);
    if (missing) plan.notes.push(`${name} does not inherit bindings. To give it ${missing}, run: npx d1q init --runners${flags(own)}`);
  }
}
