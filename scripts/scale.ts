import { announce, runScript, ScriptError } from "./bootstrap/shell.js";
import { measure } from "./scale/measure.ts";
import { WORKLOADS } from "./scale/workloads.ts";
import { buildWorker, STANDALONE_WORKER } from "./toolchain/build-worker.ts";

await runScript(async () => {
  const names = process.argv.slice(2);
  if (names.some((name) => !Object.hasOwn(WORKLOADS, name))) {
    throw new ScriptError(`usage: npm run scale -- [${Object.keys(WORKLOADS).join(" | ")}]...`);
  }
  await buildWorker(STANDALONE_WORKER);
  announce("draining each workload at its usual size and at ten times that, which takes a few minutes");
  console.log("| Workload | Jobs | Calls a job | Rows read a job | Rows written a job | Wasm, MB | JS, MB |");
  console.log("| --- | --- | --- | --- | --- | --- | --- |");
  for (const [name, { unit, usualSize, enqueue }] of Object.entries(WORKLOADS)) {
    if (names.length > 0 && !names.includes(name)) continue;
    for (const size of [usualSize, usualSize * 10]) {
      const { jobs, calls, rowsRead, rowsWritten, wasmBytes, jsBytes } = await measure(enqueue(size));
      const cells = [
        `${size.toLocaleString("en")} ${unit}`,
        jobs.toLocaleString("en"),
        (calls / jobs).toFixed(4),
        ...[rowsRead / jobs, rowsWritten / jobs, wasmBytes / 1e6, jsBytes / 1e6].map((figure) => figure.toFixed(1)),
      ];
      console.log(`| ${cells.join(" | ")} |`);
    }
  }
});
