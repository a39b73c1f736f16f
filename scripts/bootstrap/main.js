// Runs a script under a Node that wrangler accepts, with the npm packages installed.
// This folder must work before either exists, so it is plain JavaScript with no dependencies.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { ensureNode } from "./node.js";
import { ensurePackages } from "./packages.js";
import { ROOT } from "./paths.js";
import { runScript } from "./shell.js";

const OFFLINE_WRANGLER = {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_SEND_METRICS: "false",
};

await runScript(async () => {
  const [script, ...args] = process.argv.slice(2);
  const node = await ensureNode();
  // Tools that start with `#!/usr/bin/env node` must find the same one.
  if (node !== process.execPath) process.env.PATH = dirname(node) + delimiter + process.env.PATH;
  await ensurePackages();

  const child = spawn(node, [join(ROOT, script), ...args], {
    env: { ...OFFLINE_WRANGLER, ...process.env },
    stdio: "inherit",
  });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
});
