import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { announce } from "./shell.js";

const POLL_MS = 200;

/**
 * Runs `work` while no other process holds the lock at `path`.
 *
 * The lock is a folder with one file, named after its holder's pid. A rename replaces only an empty folder, and a dead
 * holder is evicted by name, so two waiters can never both take it.
 * @template T
 * @param {string} path
 * @param {() => T | Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withLock(path, work) {
  for (let tries = 0; !tryLock(path); tries++) {
    if (tries === 1) announce(`waiting for another process, which holds ${path}`);
    await sleep(POLL_MS);
    for (const pid of holders(path)) if (!isAlive(Number(pid))) rmSync(join(path, pid), { force: true });
  }
  try {
    return await work();
  } finally {
    rmSync(join(path, String(process.pid)), { force: true });
  }
}

/** @param {string} path */
function tryLock(path) {
  const bid = `${path}.${process.pid}`;
  const name = join(bid, String(process.pid));
  mkdirSync(bid, { recursive: true });
  writeFileSync(name, "");
  try {
    renameSync(bid, path);
    return true;
  } catch (error) {
    rmSync(name);
    rmdirSync(bid);
    if (codeOf(error) === "ENOTEMPTY" || codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

/** @param {string} path */
function holders(path) {
  try {
    return readdirSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  }
}

/** @param {number} pid */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** @param {unknown} error */
function codeOf(error) {
  return /** @type {NodeJS.ErrnoException} */ (error).code;
}
