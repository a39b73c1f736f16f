import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "./lock.js";
import { ROOT } from "./paths.js";
import { announce, capture } from "./shell.js";

/** Makes node_modules match package-lock.json. */
export async function ensurePackages() {
  if (areCurrent()) return;
  await withLock(join(ROOT, "target", "npm.lock"), () => {
    if (areCurrent()) return;
    announce("installing the npm packages (about a minute)");
    // esbuild and workerd come as ready binaries, so nothing needs an install script.
    capture("npm", ["ci", "--include=dev", "--ignore-scripts"]);
  });
}

function areCurrent() {
  // npm writes this record of what it installed last of all.
  const record = join(ROOT, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(ROOT, "package-lock.json")))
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
