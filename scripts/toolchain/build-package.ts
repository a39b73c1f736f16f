import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { buildSync } from "esbuild";
import { withLock } from "../bootstrap/lock.js";
import { packageBin, ROOT } from "../bootstrap/paths.js";
import { announce, run } from "../bootstrap/shell.js";
import { INTERCEPTOR_MARK } from "./build-interceptor.ts";
import { compile, WASM_OPT_FLAGS } from "./build-worker.ts";
import { ensureWasmBindgen, ensureWasmTarget } from "./rust.ts";
import { findWasmCrate } from "./workspace.ts";

const JS = join(ROOT, "js");
const DIST = join(JS, "dist");
/** Outside dist, so that neither a half-built part nor a stamp is ever packed. */
const WORK = join(ROOT, "target", "package");

/** Writes js/dist/engine and js/dist/lib. Does next to nothing if they are up to date. */
export async function buildPackage(): Promise<void> {
  ensureWasmTarget();
  await withLock(join(ROOT, "target", "package.lock"), async () => {
    await buildEngine();
    buildLibrary();
  });
}

async function buildEngine(): Promise<void> {
  const crate = findWasmCrate("js/engine");
  compile(crate);
  const wasmBindgen = await ensureWasmBindgen();
  const loaders = join(crate.dir, "loaders");
  const optimize = !process.env.D1Q_SKIP_WASM_OPT;
  refresh("engine", [crate.wasm, ...filesIn(loaders)], { optimize, WASM_OPT_FLAGS }, (dir) => {
    const flags = ["--target", "web", "--no-typescript", "--omit-default-module-path"];
    run(wasmBindgen, [crate.wasm, ...flags, "--out-name", "engine", "--out-dir", dir]);
    const wasm = join(dir, "engine_bg.wasm");
    if (optimize) run(packageBin("wasm-opt"), [wasm, ...WASM_OPT_FLAGS, "--output", wasm]);
    wrapGlue(dir);
    cpSync(loaders, dir, { recursive: true });
  });
}

/**
 * wasm-bindgen's glue keeps its one instance in module variables. Inside a function it can be made again, and the
 * function's parameters stand in for the two globals through which js/src/engine/instance.ts watches it. The
 * package's interceptor takes the place of the crate's copy, so that all instances share one.
 */
function wrapGlue(dir: string): void {
  const glue = join(dir, "engine.js");
  for (const snippet of filesIn(join(dir, "snippets"))) {
    if (!readFileSync(snippet, "utf8").startsWith(INTERCEPTOR_MARK)) continue;
    writeFileSync(snippet, "export const { attach, interceptBinding, interceptEnv } = interceptor;");
  }
  buildSync({
    entryPoints: [glue],
    outfile: glue,
    allowOverwrite: true,
    absWorkingDir: dir,
    bundle: true,
    format: "iife",
    globalName: "glue",
    define: { "WebAssembly.Instance": "WatchedInstance" },
    banner: { js: "export function createGlue(WatchedInstance, queueMicrotask, interceptor) {" },
    footer: { js: "return glue;\n}" },
  });
  rmSync(join(dir, "snippets"), { recursive: true });
}

function buildLibrary(): void {
  const config = join(JS, "tsconfig.json");
  const sources = filesIn(join(JS, "src")).filter((path) => !path.startsWith(join(JS, "src", "cli")));
  refresh("lib", [config, ...sources], {}, (dir) => {
    run(packageBin("tsc"), ["--project", config, "--noEmit", "false", "--outDir", dir]);
  });
}

/** Builds one folder of dist again if its inputs have changed. */
function refresh(part: string, files: string[], options: object, build: (dir: string) => void): void {
  const hash = createHash("sha256").update(JSON.stringify([files, options]));
  for (const file of [...files, import.meta.filename, join(ROOT, "package-lock.json")]) hash.update(readFileSync(file));
  const inputs = hash.digest("hex");
  const [output, draft, stamp] = [join(DIST, part), join(WORK, part), join(WORK, `${part}.inputs`)];
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, "utf8") === inputs) return;

  announce(`building ${relative(ROOT, output)}`);
  for (const stale of [stamp, draft]) rmSync(stale, { recursive: true, force: true });
  for (const dir of [draft, DIST]) mkdirSync(dir, { recursive: true });
  build(draft);
  rmSync(output, { recursive: true, force: true });
  renameSync(draft, output);
  writeFileSync(stamp, inputs);
}

function filesIn(dir: string): string[] {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => join(entry.parentPath, entry.name)).sort();
}
