import { runScript } from "./bootstrap/shell.js";
import { buildWorker, STANDALONE_WORKER } from "./toolchain/build-worker.ts";

await runScript(() => buildWorker(STANDALONE_WORKER));
