import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ClassMigration, type ConfigFile, type Environment, scope } from "./config/file.ts";
import type { Addition } from "./config/list.ts";
import { Failure } from "./failure.ts";
import type { Plan } from "./plan.ts";

export const RUNNERS_BINDING = "D1Q_RUNNERS";
export const RUNNER_CLASS = "D1qRunner";
export const RUNNERS_TAG = "d1q-runners";
export const VERSION_BINDING = "CF_VERSION_METADATA";

/** Adds the Durable Object binding, declares its class, and adds the binding by which runners notice a deploy. */
export function planRunners(plan: Plan, config: ConfigFile, env?: string): void {
  const own = config.environment(env);
  const bound = bindingOf(config, own);
  if (!bound) {
    const binding = { name: RUNNERS_BINDING, class_name: RUNNER_CLASS };
    add(plan, config, [...scope(env), "durable_objects", "bindings"], [binding], RUNNERS_BINDING);
  }
  if (!bound || (bound.class_name === RUNNER_CLASS && !bound.script_name)) planClass(plan, config, env);
  else plan.notes.push(`${RUNNERS_BINDING} is already bound to ${bound.class_name}, which must be d1q's runner.`);
  planVersion(plan, config, env);
}

/** What `planRunners` would give an environment, in words. */
export function missingForRunners(config: ConfigFile, environment: Environment): string | undefined {
  if (!bindingOf(config, environment)) return "runners";
  return environment.version_metadata ? undefined : VERSION_BINDING;
}

/** How the application's own Worker exports the class. */
export function exportStep(config: ConfigFile): string {
  return existsSync(join(config.dir, "Cargo.toml"))
    ? `Export the runner, where queue is your fn(&Env) -> Result<Queue>:\nd1q::runner!(${RUNNER_CLASS}, queue);`
    : `Export the runner from your Worker's main module:\nexport const ${RUNNER_CLASS} = queue.runner();`;
}

/** Wrangler allows only one `version_metadata` binding, so one of another name has to stay. */
function planVersion(plan: Plan, config: ConfigFile, env?: string): void {
  const path = [...scope(env), "version_metadata"];
  const { version_metadata: existing } = config.environment(env);
  if (existing === undefined) return add(plan, config, path, { binding: VERSION_BINDING }, VERSION_BINDING);
  if (typeof existing?.binding !== "string") {
    throw new Failure(`${path.join(".")} in ${config.name} names no binding. Set its binding to "${VERSION_BINDING}", or remove it`);
  }
  if (existing.binding !== VERSION_BINDING) {
    plan.notes.push(`version_metadata is already bound as ${existing.binding}. It can stay, because d1q finds it by its shape.`);
  }
}

/** Wrangler takes classes from `exports` or from `migrations`, and refuses a configuration that has both. */
function planClass(plan: Plan, config: ConfigFile, env?: string): void {
  // An environment inherits each of the two until it has its own, and a copy would miss the top level's later changes.
  const owner = (key: "exports" | "migrations") => (config.environment(env)[key] ? env : undefined);
  const { exports = {} } = config.environment(owner("exports"));
  const { migrations = [] } = config.environment(owner("migrations"));
  if (!Array.isArray(migrations)) throw new Failure(`migrations in ${config.name} is not an array`);

  if (Object.values(exports).some(({ type }) => type === "durable-object")) {
    if (RUNNER_CLASS in exports) return;
    const declaration = { type: "durable-object", storage: "sqlite" };
    add(plan, config, [...scope(owner("exports")), "exports", RUNNER_CLASS], declaration, "the runners' class");
  } else if (!hasClass(migrations)) {
    const tag = migrations.some(({ tag }) => tag === RUNNERS_TAG) ? `${RUNNERS_TAG}-${migrations.length}` : RUNNERS_TAG;
    add(plan, config, [...scope(owner("migrations")), "migrations"], [{ tag, new_sqlite_classes: [RUNNER_CLASS] }], RUNNER_CLASS);
  }
}

function hasClass(migrations: ClassMigration[]): boolean {
  const makes = ({ new_classes = [], new_sqlite_classes = [], renamed_classes = [], transferred_classes = [] }: ClassMigration) =>
    [...new_classes, ...new_sqlite_classes, ...[...renamed_classes, ...transferred_classes].map(({ to }) => to)].includes(RUNNER_CLASS);
  const removes = ({ deleted_classes = [], renamed_classes = [] }: ClassMigration) =>
    [...deleted_classes, ...renamed_classes.map(({ from }) => from)].includes(RUNNER_CLASS);
  return migrations.findLastIndex(makes) > migrations.findLastIndex(removes);
}

function bindingOf(config: ConfigFile, { durable_objects }: Environment) {
  const bindings = durable_objects?.bindings ?? [];
  if (!Array.isArray(bindings)) throw new Failure(`durable_objects.bindings in ${config.name} is not an array`);
  return bindings.find(({ name }) => name === RUNNERS_BINDING);
}

function add(plan: Plan, config: ConfigFile, path: string[], addition: Addition, what: string): void {
  plan.writes.push({ path: config.path, text: config.add(path, addition), edit: `added ${what} to ${path.join(".")}` });
}
