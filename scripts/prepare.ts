import { runScript } from "./bootstrap/shell.js";
import { buildCli } from "./toolchain/build-cli.ts";
import { buildDashboard } from "./toolchain/build-dashboard.ts";
import { buildPackage } from "./toolchain/build-package.ts";
import { buildWorker, STANDALONE_WORKER } from "./toolchain/build-worker.ts";

await runScript(async () => {
  buildDashboard();
  await buildWorker(STANDALONE_WORKER);
  await buildPackage();
  buildCli();
});
