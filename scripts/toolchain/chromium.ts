import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { packageBin } from "../bootstrap/paths.js";
import { announce, ScriptError } from "../bootstrap/shell.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
const INSTALL_TIMEOUT_MS = 600_000;

export const NO_CHROMIUM = "no Chromium was found. Put `chromium` on PATH, or set CHROMIUM to the path of Chromium or Chrome";

export function findChromium(): string | undefined {
  const chosen = process.env.CHROMIUM;
  if (!chosen) return [...NAMES.flatMap(onPath), MAC_CHROME, chromium.executablePath()].find(existsSync);
  if (!existsSync(chosen)) throw new ScriptError(`CHROMIUM is ${chosen}, which does not exist`);
  return chosen;
}

/** Tries to install one if there is none. Without one, this throws if D1Q_REQUIRE_CHROMIUM is set. */
export function ensureChromium(): string | undefined {
  if (!findChromium() && process.getuid?.() === 0 && onPath("apt-get").some(existsSync)) {
    announce("installing Chromium with apt-get, for the dashboard's tests");
    attempt("apt-get", ["update", "-qq"]);
    attempt("apt-get", ["install", "-qq", "--yes", "--no-install-recommends", "chromium"]);
  }
  if (!findChromium()) {
    announce("downloading Playwright's Chromium, for the dashboard's tests");
    attempt(packageBin("playwright-core"), ["install", "--no-shell", "chromium"]);
  }
  const found = findChromium();
  if (!found && process.env.D1Q_REQUIRE_CHROMIUM) throw new ScriptError(NO_CHROMIUM);
  return found;
}

function onPath(name: string): string[] {
  return (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name));
}

function attempt(command: string, args: string[]): void {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  spawnSync(command, args, { env, stdio: ["ignore", "ignore", "inherit"], timeout: INSTALL_TIMEOUT_MS });
}
