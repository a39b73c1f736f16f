import { rmSync } from "node:fs";
import { join } from "node:path";
import { packageBin, ROOT } from "../bootstrap/paths.js";
import { announce, capture, run } from "../bootstrap/shell.js";
import { buildDashboard } from "./build-dashboard.ts";
import { buildPackage } from "./build-package.ts";
import { buildWorker, STANDALONE_WORKER, type WorkerBuild } from "./build-worker.ts";
import { ensureChromium, NO_CHROMIUM } from "./chromium.ts";

const WORKERS_UNDER_TEST: WorkerBuild[] = [
  STANDALONE_WORKER,
  { crateDir: "examples/backfill", outDir: "examples/backfill/build", optimize: false },
  { crateDir: "examples/booking", outDir: "examples/booking/build", optimize: false },
  { crateDir: "tests/workerd/app", outDir: "tests/workerd/app/build", optimize: false },
];
const EVERY_TEST = "tests/workerd/*.test.mjs";
const HUNG_AFTER_MS = 300_000;

/** `args` go to `node --test`: options, then the files to run if not all of them. */
export async function runWorkerdTests(args: string[] = []): Promise<void> {
  const needsChromium = !args.some((arg) => arg.endsWith(".mjs")) || args.some((arg) => arg.includes("dashboard"));
  const lacksChromium = needsChromium && !ensureChromium();
  buildDashboard();
  for (const worker of WORKERS_UNDER_TEST) await buildWorker(worker);
  await buildPackage();
  buildTypeScriptApp();
  announce("running the end-to-end tests on workerd");
  const files = args.some((arg) => arg.endsWith(".mjs")) ? [] : [EVERY_TEST];
  run(process.execPath, ["--test", "--test-reporter=spec", `--test-timeout=${HUNG_AFTER_MS}`, ...args, ...files]);
  if (lacksChromium) announce(`skipped the dashboard's tests: ${NO_CHROMIUM}`);
}

function buildTypeScriptApp(): void {
  const app = join(ROOT, "tests/workerd/ts-app");
  // wrangler names the wasm by its hash, so old copies would pile up.
  rmSync(join(app, "build"), { recursive: true, force: true });
  capture(packageBin("wrangler"), ["deploy", "--dry-run", "--config", join(app, "wrangler.toml"), "--outdir", join(app, "build")]);
}
