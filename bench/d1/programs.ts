import { readFileSync } from "node:fs";
import { join } from "node:path";
import { application, type Program, readMigrations, standalone, wrap } from "../../rig/program.ts";

const inWorker = (name: string) => join(import.meta.dirname, "in-worker", name);

export const STANDALONE = standalone();
export const WAKING = wrap(STANDALONE, inWorker("waking.js"));
export const JOBS_APP = application(inWorker("jobs.js"));
export const STEPS_APP = application(inWorker("steps.js"));
export const FLEET_APP = application(inWorker("fleet.js"));
export const RECIPE: Program = {
  modules: { "index.js": readFileSync(inWorker("recipe.js")) },
  migrations: readMigrations(import.meta.dirname),
};
