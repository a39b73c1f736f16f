import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { unstable_readConfig as readConfig } from "wrangler";
import { ConfigFile } from "../../js/src/cli/config/file.ts";
import { Plan } from "../../js/src/cli/plan.ts";
import { planRunners } from "../../js/src/cli/runners.ts";
import { ROOT } from "./support/harness.mjs";
import { createProject } from "./support/project.mjs";

const BINDING = { name: "D1Q_RUNNERS", class_name: "D1qRunner" };
const JSON_BINDING = '{ "name": "D1Q_RUNNERS", "class_name": "D1qRunner" }';
const JSON_CLASS = '{ "tag": "d1q-runners", "new_sqlite_classes": ["D1qRunner"] }';
const INLINE_BINDING = '{ name = "D1Q_RUNNERS", class_name = "D1qRunner" }';
const tomlBinding = (scope = "") => `\n[[${scope}durable_objects.bindings]]\nname = "D1Q_RUNNERS"\nclass_name = "D1qRunner"\n`;
const tomlClass = (scope = "", tag = "d1q-runners") => `\n[[${scope}migrations]]\ntag = "${tag}"\nnew_sqlite_classes = ["D1qRunner"]\n`;
const tomlVersion = (scope = "", name = "CF_VERSION_METADATA") => `\n[${scope}version_metadata]\nbinding = "${name}"\n`;
const JSON_VERSION = '"version_metadata": { "binding": "CF_VERSION_METADATA" }';
const ROOMS = '[[durable_objects.bindings]]\nname = "ROOMS"\nclass_name = "Room"\n[[migrations]]\ntag = "v1"\nnew_classes = ["Room"]\n';

/** Each is a file after the edit, with what the edit added between « and ». */
const EDITS = {
  toml: {
    "no Durable Objects": `name = "app" # ours\n«${tomlBinding()}${tomlClass()}${tomlVersion()}»`,
    "Windows line breaks": `name = "app"\n«${tomlBinding()}${tomlClass()}${tomlVersion()}»`.replaceAll("\n", "\r\n"),
    "a class of its own": `${ROOMS}[vars]\nA = 1\n«${tomlBinding()}${tomlClass()}${tomlVersion()}»`,
    "inline arrays": `migrations = [{ tag = "v1" }«, { tag = "d1q-runners", new_sqlite_classes = ["D1qRunner"] }»]\n[durable_objects]\nbindings = [«${INLINE_BINDING}»]\n«${tomlVersion()}»`,
    "an inline table": `durable_objects = {«bindings = [${INLINE_BINDING}]»}\n«${tomlClass()}${tomlVersion()}»`,
    "classes in exports": `[exports.Room]\ntype = "durable-object"\nstorage = "sqlite"\n«${tomlBinding()}\n[exports.D1qRunner]\ntype = "durable-object"\nstorage = "sqlite"\n${tomlVersion()}»`,
    "runners that were removed": `${tomlClass()}[[migrations]]\ntag = "v2"\ndeleted_classes = ["D1qRunner"]\n«${tomlBinding()}${tomlClass("", "d1q-runners-2")}${tomlVersion()}»`,
    "runners but no version": `${tomlBinding()}${tomlClass()}«${tomlVersion()}»`,
    "a version but no runners": `version_metadata = { binding = "CF_VERSION_METADATA" }\n«${tomlBinding()}${tomlClass()}»`,
    "an environment that inherits migrations": `${ROOMS}[env.live]\n«${tomlBinding("env.live.")}${tomlClass()}${tomlVersion("env.live.")}»`,
    "an environment that inherits the class": `${tomlBinding()}${tomlClass()}${tomlVersion()}[env.live]\n«${tomlBinding("env.live.")}${tomlVersion("env.live.")}»`,
    "an environment with its own migrations": `${tomlClass()}[[env.live.migrations]]\ntag = "v1"\n«${tomlBinding("env.live.")}${tomlClass("env.live.")}${tomlVersion("env.live.")}»`,
  },
  jsonc: {
    "a comment": `{\n  "name": "app", // ours\n«  "durable_objects": { "bindings": [${JSON_BINDING}] },\n  "migrations": [${JSON_CLASS}],\n  ${JSON_VERSION},\n»}\n`,
    "classes in exports": `{ "durable_objects": {«"bindings": [${JSON_BINDING}]»}, "exports": { "Room": { "type": "durable-object", "storage": "sqlite" }«, "D1qRunner": { "type": "durable-object", "storage": "sqlite" }» }«, ${JSON_VERSION}» }`,
    "runners but no version": `{ "durable_objects": { "bindings": [${JSON_BINDING}] }, "migrations": [${JSON_CLASS}]«, ${JSON_VERSION}» }`,
    "an environment": `{ "env": { "live": {«"durable_objects": { "bindings": [${JSON_BINDING}] }, ${JSON_VERSION}»} }«, "migrations": [${JSON_CLASS}]» }`,
  },
  json: {
    "a class of its own": `{"durable_objects":{"bindings":[{"name":"ROOMS","class_name":"Room"}«, ${JSON_BINDING}»]},"migrations":[{"tag":"v1","new_classes":["Room"]}«, ${JSON_CLASS}»]«, ${JSON_VERSION}»}`,
  },
};

function plannedFor(path, env) {
  const plan = new Plan();
  planRunners(plan, new ConfigFile(path), env);
  return plan;
}

for (const [format, edits] of Object.entries(EDITS)) {
  for (const [layout, marked] of Object.entries(edits)) {
    test(`a wrangler.${format} with ${layout} gains what runners need once, and nothing else`, (t) => {
      const name = `wrangler.${format}`;
      const env = layout.includes("environment") ? "live" : undefined;
      const project = createProject(t, { [name]: marked.replace(/«.*?»/gs, "") });

      const { text } = plannedFor(project.path(name), env).writes.at(-1);
      project.write(name, text);

      assert.equal(text, marked.replace(/[«»]/g, ""));
      const { durable_objects, migrations, exports, version_metadata } = readConfig({ config: project.path(name), env }, { hideWarnings: true });
      assert.deepEqual({ ...durable_objects.bindings.at(-1) }, BINDING);
      assert.equal(version_metadata.binding, "CF_VERSION_METADATA");
      assert.ok(exports.D1qRunner ?? migrations.at(-1).new_sqlite_classes.includes("D1qRunner"));
      assert.deepEqual(plannedFor(project.path(name), env).writes, []);
    });
  }
}

const OTHER_VERSIONS = { "wrangler.toml": tomlVersion("", "RELEASE"), "wrangler.jsonc": '{ "version_metadata": { "binding": "RELEASE" } }' };

for (const [name, text] of Object.entries(OTHER_VERSIONS)) {
  test(`a ${name} keeps a version binding of another name, with a note`, (t) => {
    const { writes, notes } = plannedFor(createProject(t, { [name]: text }).path(name));

    assert.doesNotMatch(writes.at(-1).text, /CF_VERSION_METADATA/);
    assert.match(notes.join(), /RELEASE.* finds it by its shape/);
  });
}

test("a version_metadata that names no binding is refused", (t) => {
  const project = createProject(t, { "wrangler.toml": "[version_metadata]\n" });

  assert.throws(() => plannedFor(project.path("wrangler.toml")), /version_metadata .* names no binding/);
});

const APP = `name = "app"\nmain = "index.js"\ncompatibility_date = "2026-12-01"\n`;
const database = (scope = "") => `[[${scope}d1_databases]]\nbinding = "DB"\ndatabase_name = "app"\ndatabase_id = "app-id"\n`;

test("an environment that has runners but no version binding gets a note, until it has one", async (t) => {
  const project = createProject(t, { "wrangler.toml": APP + database() + database("env.live.") + tomlBinding("env.live.") });
  const { stdout } = await project.d1q("init", "--runners");

  await project.d1q(.../To give it CF_VERSION_METADATA, run: npx d1q (.*)$/m.exec(stdout)[1].split(" "));

  assert.doesNotMatch((await project.d1q("init", "--runners")).stdout, /does not inherit/);
});

function installedProject(t, files) {
  const project = createProject(t, files);
  mkdirSync(project.path("node_modules"));
  symlinkSync(ROOT, project.path("node_modules/d1q"));
  return project;
}

async function assertDeploysRunners(project, ...flags) {
  const { stdout } = await project.node(join(ROOT, "node_modules/wrangler/bin/wrangler.js"), "deploy", "--dry-run", ...flags);
  assert.match(stdout, /env\.D1Q_RUNNERS \(D1qRunner\)/);
  assert.match(stdout, /env\.CF_VERSION_METADATA/);
}

test("wrangler accepts a Worker after init --runners and the export that it prints, in an environment too", async (t) => {
  const project = installedProject(t, { "wrangler.toml": APP + database() + database("env.live.") });
  const { stdout } = await project.d1q("init", "--runners");
  const queue = `import { defineQueue } from "d1q";\nconst queue = defineQueue()({ jobs: {}, builtins: ["http"] });`;
  project.write("index.js", `${queue}\nexport default { scheduled: queue.scheduled };\n${/export const .*/.exec(stdout)[0]}`);

  assert.match(project.read("wrangler.toml"), /crons/);
  assert.match((await project.d1q("init", "--runners")).stdout, /^Nothing to change/);
  await project.d1q(.../live does not inherit .* npx d1q (.*)$/m.exec(stdout)[1].split(" "));
  await Promise.all([assertDeploysRunners(project), assertDeploysRunners(project, "--env", "live")]);
});

test("init --runners tells a Rust project the macro, and plain init adds no runners", async (t) => {
  const project = createProject(t, { "wrangler.toml": APP + database(), "Cargo.toml": "" });
  await project.d1q("init");
  assert.doesNotMatch(project.read("wrangler.toml"), /D1Q_RUNNERS/);
  assert.match((await project.d1q("init", "--runners")).stdout, /d1q::runner!/);
});

test("wrangler accepts the standalone scaffold, which has runners", async (t) => {
  const project = installedProject(t, {});
  await project.d1q("init", "--standalone");
  await assertDeploysRunners(project, "--config", "d1q-worker/wrangler.jsonc");
});

test("a scaffold without runners gains them only when asked, by the command that init names", async (t) => {
  const project = installedProject(t, { "wrangler.toml": APP + database() });
  await project.d1q("init", "--standalone");
  const config = "d1q-worker/wrangler.jsonc";
  project.write(config, project.read(config).replace(/^.*(D1qRunner|version_metadata).*\n/gm, ""));
  project.write("d1q-worker/index.js", 'export { default } from "d1q/worker";\n');
  assert.match((await project.d1q("init", "--standalone")).stdout, /^Nothing to change/);

  const { stderr } = await project.d1q("init", "--runners").catch((error) => error);
  await project.d1q(.../npx d1q (.*)$/m.exec(stderr)[1].split(" "));

  await assertDeploysRunners(project, "--config", config);
});
