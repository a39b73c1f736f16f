// A cloudflare.config.ts is a program, so init can neither read nor edit it.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CONFIG_NAMES, type ConfigFile } from "./config/file.ts";
import { EVERY_MINUTE } from "./cron.ts";
import { findUp, PACKAGE_ROOT, relativePath } from "./paths.ts";
import type { Plan } from "./plan.ts";
import { RUNNER_CLASS, RUNNERS_BINDING, VERSION_BINDING } from "./runners.ts";

const NAME = "cloudflare.config.ts";

/** Its path, if it is the one chosen, or is nearer than any wrangler configuration, which would be another Worker's. */
export function findCloudflareConfig(chosen?: string): string | undefined {
  if (chosen !== undefined) return basename(chosen) === NAME && existsSync(chosen) ? chosen : undefined;
  const path = findUp(process.cwd(), NAME);
  if (!path) return undefined;
  const isAsNear = (other?: string) => other !== undefined && dirname(other).length >= dirname(path).length;
  return CONFIG_NAMES.some((name) => isAsNear(findUp(process.cwd(), name))) ? undefined : path;
}

export function stepsByHand(path: string, runners = false): string {
  const forRunners = [
    `  in exports:   ${RUNNER_CLASS}: exports.durableObject({ storage: "sqlite" })`,
    `  in env:       ${RUNNERS_BINDING}: bindings.durableObject({ worker: "YOUR_WORKER_NAME", exportName: "${RUNNER_CLASS}" })`,
    `  in env:       ${VERSION_BINDING}: bindings.versionMetadata()`,
  ];
  return [
    `${relativePath(path)} is code, which init cannot edit. Add what your worker lacks of this by hand:`,
    `  in triggers:  triggers.scheduled({ schedule: "${EVERY_MINUTE}" })`,
    `  in env:       DB: bindings.d1({ name: "YOUR_DATABASE_NAME" })`,
    ...(runners ? forRunners : []),
    `Copy the files of ${relativePath(join(PACKAGE_ROOT, "migrations"))} that your migrations folder lacks, and apply them with your own.`,
    "If an earlier init made copies, each has the number of its original at the end of its name.",
    `Then export the queue's scheduled handler${runners ? ` and ${RUNNER_CLASS}` : ""}: see node_modules/d1q/docs/start-typescript.md`,
  ].join("\n");
}

/** A project that has moved to it may still have its wrangler configuration, which no deploy reads. */
export function noteCloudflareConfig(plan: Plan, config: ConfigFile): void {
  const path = relativePath(join(config.dir, NAME));
  if (existsSync(path)) plan.notes.push(`${path} was left as it is. If you deploy from it, give it the triggers and bindings of ${config.name}.`);
}

export function noteSharingByHand(plan: Plan, path: string, scaffold: string): void {
  plan.notes.push(
    `init cannot read ${relativePath(path)}, so the scaffold names a new database. ` +
      `To use your application's instead, set database_name and database_id in ${relativePath(scaffold)}.`,
  );
}
