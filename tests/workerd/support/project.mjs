import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { ROOT, startWorker } from "./harness.mjs";

const WRANGLER = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
export const CLI = join(ROOT, "js/src/cli/main.ts");
const CONFIG = { name: "test", d1_databases: [{ binding: "DB", database_name: "test", database_id: "DB" }] };
export const OFFLINE = { WRANGLER_SEND_METRICS: "false", WRANGLER_SEND_ERROR_REPORTS: "false", CLOUDFLARE_CF_FETCH_ENABLED: "false" };

/** A temporary folder whose local database both the real `wrangler` and a Worker under test can open. */
export function createProject(t, files = { "wrangler.json": JSON.stringify(CONFIG) }) {
  const dir = mkdtempSync(join(tmpdir(), "d1q-"));
  const read = (name) => readFileSync(join(dir, name), "utf8");
  const write = (name, text) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: dir, env: { ...process.env, ...OFFLINE } });
  // Hooks run in order, and the folder must outlive the Worker that is started later.
  t.after(() => t.after(() => rmSync(dir, { recursive: true })));
  return {
    node,
    read,
    write,
    /** The text of every file, by its path. */
    files() {
      const names = readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile());
      return Object.fromEntries(names.map((name) => [name, read(name)]));
    },
    d1q: (...args) => node(CLI, ...args),
    path: (name) => join(dir, name),
    d1: (...args) => node(WRANGLER, "d1", ...args, "--local"),
    startWorker: (options) => startWorker(t, { ...options, stateDir: join(dir, ".wrangler/state/v3") }),
  };
}
