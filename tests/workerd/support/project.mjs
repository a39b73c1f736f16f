import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT, startWorker } from "./harness.mjs";

const WRANGLER = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
const CONFIG = { name: "test", d1_databases: [{ binding: "DB", database_name: "test", database_id: "DB" }] };
const OFFLINE = { WRANGLER_SEND_METRICS: "false", WRANGLER_SEND_ERROR_REPORTS: "false", CLOUDFLARE_CF_FETCH_ENABLED: "false" };

/** A temporary folder whose local database both the real `wrangler` and a Worker under test can open. */
export function createProject(t) {
  const dir = mkdtempSync(join(tmpdir(), "d1q-"));
  writeFileSync(join(dir, "wrangler.json"), JSON.stringify(CONFIG));
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: dir, env: { ...process.env, ...OFFLINE } });
  // Hooks run in order, and the folder must outlive the Worker that is started later.
  t.after(() => t.after(() => rmSync(dir, { recursive: true })));
  return {
    node,
    path: (name) => join(dir, name),
    d1: (...args) => node(WRANGLER, "d1", ...args, "--local"),
    startWorker: (options) => startWorker(t, { ...options, stateDir: join(dir, ".wrangler/state/v3") }),
  };
}
