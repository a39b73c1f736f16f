import { parseArgs } from "node:util";
import { announce, run, runScript, ScriptError } from "./bootstrap/shell.js";

const USAGE = "usage: npm run simulate -- [--seeds N] [--from S]";

function readArguments(): { seeds: string; from: string } {
  try {
    const { values } = parseArgs({
      options: { seeds: { type: "string", default: "2000" }, from: { type: "string", default: "0" } },
    });
    if (/^[1-9]\d{0,14}$/.test(values.seeds) && /^\d{1,15}$/.test(values.from)) return values;
  } catch {
    // The usage line says more than the parser's message.
  }
  throw new ScriptError(USAGE);
}

await runScript(async () => {
  const { seeds, from } = readArguments();
  announce(`simulating ${seeds} seeds from ${from} (the first build takes a few minutes)`);
  const test = ["--test", "simulation", "every_promise_holds", "--", "--nocapture"];
  run("cargo", ["test", "--quiet", "--profile", "simulate", ...test], {
    env: { ...process.env, SIMULATE_SEEDS: seeds, SIMULATE_FROM: from },
  });
});
