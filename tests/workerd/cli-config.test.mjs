import assert from "node:assert/strict";
import { test } from "node:test";
import { experimental_readRawConfig as readRawConfig } from "wrangler";
import { ConfigFile } from "../../js/src/cli/config/file.ts";
import { planCron } from "../../js/src/cli/cron.ts";
import { Plan } from "../../js/src/cli/plan.ts";
import { createProject } from "./support/project.mjs";

const TICK = '"* * * * *"';
const DAILY = '"0 3 * * *"';

/** Each is a file after the edit, with what the edit added between « and ». */
const EDITS = {
  toml: {
    "no triggers": `name = "app" # ours\n«\n[triggers]\ncrons = [${TICK}]\n»`,
    "no final line break": `name = "app"«\n\n[triggers]\ncrons = [${TICK}]\n»`,
    "an empty table": `[triggers] # later«\ncrons = [${TICK}]»\n\n[vars]\nA = "[triggers]"\n`,
    "an empty array": `[triggers]\ncrons = [«${TICK}»]\n`,
    "another cron": `[triggers]\ncrons = [ ${DAILY}«, ${TICK}» ] # nightly\n`,
    "a cron on each line": `[triggers]\ncrons = [\n  ${DAILY}«,» # one, nightly\n«  ${TICK}\n»]\n`,
    "a dotted key": `triggers.crons = [${DAILY}«, ${TICK}»]\n`,
    "an inline table": `triggers = { crons = [${DAILY}«, ${TICK}»] }\n`,
    "an empty inline table": `triggers = {«crons = [${TICK}]»}\n`,
    "Windows line breaks and a byte order mark": `\ufeffname = "app"\r\n«\r\n[triggers]\r\ncrons = [${TICK}]\r\n»`,
    "an environment that inherits a cron": `[triggers]\ncrons = [${DAILY}]\n[env.live]\n«\n[env.live.triggers]\ncrons = [${DAILY}, ${TICK}]\n»`,
    "an environment with its own cron": `[env.live]\ntriggers = { crons = [${DAILY}«, ${TICK}»] }\n[env.test.triggers]\ncrons = []\n`,
  },
  jsonc: {
    "a comment on the last line": `{\n\t"name": "app"«,» // one, ours\n\t/* more */\n«\t"triggers": { "crons": [${TICK}] }\n»}\n`,
    "a trailing comma": `{\n  "vars": {\n    "A": 1,\n  },\n«  "triggers": { "crons": [${TICK}] },\n»}\n`,
    "empty triggers": `{ "triggers": {«"crons": [${TICK}]»} }`,
    "a cron on each line": `{\r\n  "triggers": { "crons": [\r\n    ${DAILY}, // nightly\r\n«    ${TICK},\r\n»  ] }\r\n}`,
    "an environment that inherits a cron": `{ "triggers": { "crons": [${DAILY}] }, "env": { "live": {«"triggers": { "crons": [${DAILY}, ${TICK}] }»} } }`,
  },
  json: { "one line": `{"triggers":{"crons":[${DAILY}«, ${TICK}»]}}` },
};

function plannedFor(path, env) {
  const plan = new Plan();
  planCron(plan, new ConfigFile(path), env);
  return plan;
}

for (const [format, edits] of Object.entries(EDITS)) {
  for (const [layout, marked] of Object.entries(edits)) {
    test(`a wrangler.${format} with ${layout} gains the cron trigger once, and nothing else`, (t) => {
      const name = `wrangler.${format}`;
      const env = layout.includes("environment") ? "live" : undefined;
      const project = createProject(t, { [name]: marked.replace(/«.*?»/gs, "") });

      const [{ text }] = plannedFor(project.path(name), env).writes;
      project.write(name, text);

      assert.equal(text, marked.replace(/[«»]/g, ""));
      const { rawConfig } = readRawConfig({ config: project.path(name) });
      assert.equal((env ? rawConfig.env[env] : rawConfig).triggers.crons.at(-1), "* * * * *");
      assert.deepEqual(plannedFor(project.path(name), env).writes, []);
    });
  }
}

test("an environment that inherits the trigger is left alone, and one that overrides it gets it", (t) => {
  const text = `triggers.crons = ["*/1 * * * *"]\n[env.live]\n[env.test.triggers]\ncrons = []\n`;
  const path = createProject(t, { "wrangler.toml": text }).path("wrangler.toml");

  assert.deepEqual(plannedFor(path, "live").writes, []);
  assert.match(plannedFor(path, "test").writes[0].edit, /env.test.triggers.crons/);
});
