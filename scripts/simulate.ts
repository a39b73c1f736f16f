import { parseArgs } from "node:util";
import { announce, run, runScript, ScriptError } from "./bootstrap/shell.js";

const USAGE = "usage: npm run simulate -- [--seeds N] [--from S] [--only storms|loads|backlogs]";

function readArguments(): { seeds: string; from: string; only: string } {
  try {
    const { values } = parseArgs({
      options: {
        seeds: { type: "string", default: "2000" },
        from: { type: "string", default: "0" },
        only: { type: "string", default: "" },
      },
    });
    const isSort = ["", "storms", "loads", "backlogs"].includes(values.only);
    if (/^[1-9]\d{0,14}$/.test(values.seeds) && /^\d{1,15}$/.test(values.from) && isSort) return values;
  } catch {
    // The usage line says more than the parser's message.
  }
  throw new ScriptError(USAGE);
}

await runScript(async () => {
  const { seeds, from, only } = readArguments();
  announce(`simulating ${seeds} seeds from ${from} (the first build takes a few minutes)`);
  // Each test uses every core by itself.
  const test = ["--test", "simulation", `every_promise_holds_in_${only}`, "--", "--nocapture", "--test-threads=1"];
  run("cargo", ["test", "--quiet", "--profile", "simulate", ...test], {
    env: { ...process.env, SIMULATE_SEEDS: seeds, SIMULATE_FROM: from },
  });
});
