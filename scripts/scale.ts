import { announce, runScript, ScriptError } from "./bootstrap/shell.js";
import { measure } from "./scale/measure.ts";
import { BUSY_CROWDS, CROWDS, readsBeside, readsWithin } from "./scale/tenants.ts";
import { type Workload, WORKLOADS } from "./scale/workloads.ts";
import { buildWorker, STANDALONE_WORKER } from "./toolchain/build-worker.ts";

const PARTS = [...Object.keys(WORKLOADS), "tenants"];

await runScript(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
  if (names.some((name) => !PARTS.includes(name))) throw new ScriptError(`usage: npm run scale -- [${PARTS.join(" | ")}]...`);
  await buildWorker(STANDALONE_WORKER);
  announce("measuring each workload at its usual size and at ten times that, which takes a few minutes");
  const workloads = Object.entries(WORKLOADS).flatMap(([name, workload]) => (names.includes(name) ? [workload] : []));
  if (workloads.length > 0) await printWorkloads(workloads);
  if (names.includes("tenants")) await printTenants();
});

async function printWorkloads(workloads: Workload[]): Promise<void> {
  printHeader(["Workload", "Jobs", "Calls a job", "Rows read a job", "Rows written a job", "Wasm, MB", "JS, MB"]);
  for (const { unit, usualSize, enqueue } of workloads) {
    for (const size of [usualSize, usualSize * 10]) {
      const { jobs, calls, rowsRead, rowsWritten, wasmBytes, jsBytes } = await measure(enqueue(size));
      printRow([
        `${size.toLocaleString("en")} ${unit}`,
        jobs.toLocaleString("en"),
        (calls / jobs).toFixed(4),
        ...[rowsRead / jobs, rowsWritten / jobs, wasmBytes / 1e6, jsBytes / 1e6].map((figure) => figure.toFixed(1)),
      ]);
    }
  }
}

async function printTenants(): Promise<void> {
  printHeader(["Rows read for each job, on runners", "500 tenants", "5,000 tenants"]);
  const compare = async (title: string, reads: (tenants: number) => Promise<number>) =>
    printRow([title, (await reads(500)).toFixed(0), (await reads(5000)).toFixed(0)]);
  for (const [name, crowd] of Object.entries(CROWDS)) {
    await compare(`Alone with a wake, beside tenants that are ${name}`, (tenants) => readsBeside(crowd(tenants), 1));
    await compare(`Twenty to a wake, beside tenants that are ${name}`, (tenants) => readsBeside(crowd(tenants), 20));
  }
  for (const [name, crowd] of Object.entries(BUSY_CROWDS)) {
    await compare(`In the backlogs of tenants ${name}`, (tenants) => readsWithin(crowd(tenants)));
  }
}

function printHeader(titles: string[]): void {
  console.log();
  printRow(titles);
  printRow(titles.map(() => "---"));
}

function printRow(cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}
