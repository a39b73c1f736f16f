import { readFileSync, writeFileSync } from "node:fs";
import { splitDump } from "../js/src/cli/split-dump.ts";
import { runScript, ScriptError } from "./bootstrap/shell.js";

await runScript(async () => {
  const [input, output] = process.argv.slice(2);
  if (!input || !output) throw new ScriptError("usage: npm run split-dump -- DUMP.sql OUTPUT.sql");
  writeFileSync(output, splitDump(readFileSync(input, "utf8")));
});
