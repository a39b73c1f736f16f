// The copy of the tree that has the faults, and its test programs.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ROOT } from "../bootstrap/paths.js";
import { capture, ScriptError } from "../bootstrap/shell.js";
import type { Suite } from "./fault.ts";

export type Program = Suite | "simulation";

export const COPY = join(ROOT, "target/faults/tree");
/** In a shared folder, cargo would take the copy for the checkout and leave the faults in the checkout's builds. */
const BUILD = join(ROOT, "target/faults/build");

/** Writes only what differs, so that cargo builds only that again. */
export function copyTree(changed: Map<string, string>): void {
  const names = capture("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0");
  const files = new Set([...names.filter((name) => name && existsSync(join(ROOT, name))), ...changed.keys()]);
  for (const file of files) {
    const [path, text] = [join(COPY, file), changed.get(file)];
    const content = text === undefined ? readFileSync(join(ROOT, file)) : Buffer.from(text);
    if (existsSync(path) && content.equals(readFileSync(path))) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  for (const entry of readdirSync(COPY, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && !files.has(relative(COPY, path))) rmSync(path);
  }
}

interface CargoMessage {
  executable?: string | null;
  target?: { name: string; kind: string[] };
  message?: { level: string; rendered: string };
}

/** Gives the path of each. Only the simulator runs for long enough to be worth optimising. */
export function build(programs: Set<Program>): Map<string, string> {
  const suites = [...programs].filter((program) => program !== "simulation");
  const targets = suites.flatMap((suite) => (suite === "unit" ? ["--lib"] : ["--test", suite]));
  return new Map([
    ...(suites.length > 0 ? cargoBuild(targets) : []),
    ...(programs.has("simulation") ? cargoBuild(["--test", "simulation", ...optimised("d1q")]) : []),
  ]);
}

const optimised = (name: string) => ["--config", `profile.dev.package.${name}.opt-level=1`];

function cargoBuild(options: string[]): [program: string, path: string][] {
  const busiest = ["rusqlite", "serde_json"].flatMap(optimised);
  const args = ["test", "--no-run", "--quiet", "--message-format=json", "--target-dir", BUILD, ...busiest, ...options];
  const { error, status, stdout } = spawnSync("cargo", args, { cwd: COPY, stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity });
  if (error) throw new ScriptError(`could not run cargo: ${error.message}`);
  const lines = String(stdout).split("\n");
  const messages: CargoMessage[] = lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
  if (status !== 0) {
    const errors = new Set(messages.flatMap(({ message }) => (message?.level === "error" ? [message.rendered] : [])));
    throw new ScriptError(`the faults do not compile in ${relative(ROOT, COPY)}\n${[...errors].join("")}`);
  }
  return messages.flatMap(({ executable, target }) =>
    executable && target ? [[target.kind.includes("lib") ? "unit" : target.name, executable]] : [],
  );
}
