import { runScript } from "./bootstrap/shell.js";
import { buildDashboard } from "./toolchain/build-dashboard.ts";
import { buildWorker, STANDALONE_WORKER } from "./toolchain/build-worker.ts";

await runScript(async () => {
  buildDashboard();
  await buildWorker(STANDALONE_WORKER);
});
