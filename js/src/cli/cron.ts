import { type ConfigFile, type Environment, scope } from "./config/file.ts";
import { Failure } from "./failure.ts";
import type { Plan } from "./plan.ts";

export const EVERY_MINUTE = "* * * * *";

export function planCron(plan: Plan, config: ConfigFile, env?: string): void {
  // An environment inherits the top level's triggers, until it has any of its own.
  const own = config.environment(env).triggers;
  const crons = (own ?? config.settings.triggers)?.crons ?? [];
  if (!Array.isArray(crons)) throw new Failure(`triggers.crons in ${config.name} is not an array`);

  if (!crons.some(isEveryMinute)) {
    const path = [...scope(env), "triggers", "crons"];
    const text = config.add(path, own ? [EVERY_MINUTE] : [...crons, EVERY_MINUTE]);
    plan.writes.push({ path: config.path, text, edit: `added "${EVERY_MINUTE}" to ${path.join(".")}` });
    if (crons.length > 0) {
      plan.notes.push(`your scheduled handler will now run every minute too. Tell the triggers apart by controller.cron.`);
    }
  }
}

export function overridesWithoutTick({ triggers }: Environment): boolean {
  return triggers !== undefined && !triggers.crons?.some(isEveryMinute);
}

function isEveryMinute(cron: string): boolean {
  return /^\s*\*(\/1)?(\s+\*){4}\s*$/.test(cron);
}
