import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "./lock.js";
import { ROOT } from "./paths.js";
import { announce, run } from "./shell.js";

/** Makes the node_modules in `dir` match its package-lock.json. */
export async function ensurePackages(dir = ROOT) {
  if (areCurrent(dir)) return;
  await withLock(join(ROOT, "target", "npm.lock"), () => {
    if (areCurrent(dir)) return;
    announce("installing the npm packages (about a minute)");
    // esbuild and workerd come as ready binaries, so nothing needs an install script.
    run("npm", ["ci", "--include=dev", "--ignore-scripts"], { cwd: dir, stdio: ["ignore", "pipe", "inherit"] });
  });
}

/** @param {string} dir */
function areCurrent(dir) {
  // npm writes this record of what it installed last of all.
  const record = join(dir, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(dir, "package-lock.json")))
    .filter(([path, { optional }]) => path !== "" && !optional)
    .every(([path, { version }]) => installed[path]?.version === version);
}

/**
 * @param {string} lockfile
 * @returns {Record<string, {version?: string, optional?: boolean}>}
 */
function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, "utf8")).packages;
}
