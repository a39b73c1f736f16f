import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = resolve(fileURLToPath(import.meta.url), "../../..");

/** Outside the checkout, so that every clone shares tools that take minutes to build. */
export const TOOL_CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "d1q");

/** @param {string} name */
export const packageBin = (name) => join(ROOT, "node_modules", ".bin", name);
