import type { ConfigFile, Database } from "./config/file.ts";
import { Failure } from "./failure.ts";

export interface Selection {
  config?: string;
  env?: string;
  binding?: string;
}

export interface Choice {
  database: Database;
  /** The environment's other D1 bindings. */
  others: Database[];
}

/** Never guesses between bindings: the wrong one would leave the queue's database with nothing installed. */
export function chooseBinding(config: ConfigFile, { env, binding }: Selection): Choice {
  const databases = config.environment(env).d1_databases ?? [];
  const where = env === undefined ? config.name : `env.${env} of ${config.name}`;
  const names = databases.map((database) => database.binding).join(", ");

  if (databases.length === 0) {
    const elsewhere = environmentsWithD1(config).join(", ");
    const advice = elsewhere ? `Choose an environment with --env: ${elsewhere}` : "Add one with `npx wrangler d1 create NAME`";
    throw new Failure(`${where} has no D1 binding. ${advice}`);
  }
  if (binding === undefined && databases.length > 1) {
    throw new Failure(`${where} has several D1 bindings. Choose one with --binding: ${names}`);
  }
  const database = databases.find((candidate) => binding === undefined || candidate.binding === binding);
  if (!database) throw new Failure(`${where} has no D1 binding ${binding}. It has: ${names}`);
  return { database, others: databases.filter((other) => other !== database) };
}

export function environmentsWithD1({ settings }: ConfigFile): string[] {
  return Object.entries(settings.env ?? {}).flatMap(([name, { d1_databases }]) => (d1_databases?.length ? name : []));
}

export function isSameDatabase(a: Database, b: Database): boolean {
  if (a.database_id && b.database_id) return a.database_id === b.database_id;
  return a.database_name !== undefined && a.database_name === b.database_name;
}
