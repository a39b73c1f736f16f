import { spawnSync } from "node:child_process";
import { ROOT } from "./paths.js";

/** A failure whose message says all there is to say, so it is shown without a stack. */
export class ScriptError extends Error {}

/**
 * Progress goes to stderr, which keeps stdout clean for `wrangler --json`.
 * @param {string} message
 */
export function announce(message) {
  console.error(`d1q: ${message}`);
}

/**
 * Runs a command to its end, showing its output.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(command, args, options = {}) {
  const { error, status, signal, stdout } = spawnSync(command, args, { cwd: ROOT, stdio: "inherit", ...options });
  if (error) throw new ScriptError(`could not run ${command}: ${error.message}`);
  if (status !== 0) {
    throw new ScriptError(`\`${[command, ...args].join(" ")}\` failed (${signal ?? status})\n${stdout ?? ""}`.trim());
  }
  return String(stdout ?? "");
}

/**
 * Runs a command to its end and returns what it printed.
 * @param {string} command
 * @param {string[]} args
 */
export function capture(command, args) {
  return run(command, args, { stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity }).trim();
}

/** @param {() => Promise<unknown>} main */
export async function runScript(main) {
  try {
    await main();
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    announce(error.message);
    process.exitCode = 1;
  }
}
