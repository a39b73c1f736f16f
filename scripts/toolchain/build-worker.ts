import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { withLock } from "../bootstrap/lock.js";
import { packageBin, ROOT } from "../bootstrap/paths.js";
import { announce, run } from "../bootstrap/shell.js";
import { buildInterceptor } from "./build-interceptor.ts";
import { ensureWasmBindgen, ensureWasmTarget, ensureWorkerBuild, WASM_TARGET } from "./rust.ts";
import { findWasmCrate, type Profile, type WasmCrate } from "./workspace.ts";

export interface WorkerBuild {
  /** A cdylib crate of the workspace, relative to the repository. */
  crateDir: string;
  /** Gets index.js and index_bg.wasm. */
  outDir: string;
  /** Whether to run wasm-opt, which is slow and drops function names. True unless D1Q_SKIP_WASM_OPT is set. */
  optimize?: boolean;
  profile?: Profile;
}

export const STANDALONE_WORKER: WorkerBuild = { crateDir: "worker", outDir: "build" };

export const WASM_OPT_FLAGS = [
  "-O",
  // V8 compiles a function at its first call, with all that has been inlined into it.
  "--one-caller-inline-max-function-size=60",
  // The copies of a generic function compress better side by side.
  "--reorder-functions-by-name",
  "--strip-debug",
  // wasm-bindgen uses it, and does not say so in the module.
  "--enable-exception-handling",
];

/** Builds a crate into a Worker, installing the tools for it first. Does next to nothing if it is up to date. */
export async function buildWorker(build: WorkerBuild): Promise<void> {
  const { crateDir, outDir, profile, optimize = !process.env.D1Q_SKIP_WASM_OPT } = build;
  ensureWasmTarget();
  const crate = findWasmCrate(crateDir, profile);
  await withLock(join(ROOT, "target", `${basename(crate.wasm)}.lock`), async () => {
    compile(crate);
    await bundle(crate, resolve(ROOT, outDir), optimize);
  });
}

/** The same command and environment as worker-build's, so that it finds nothing left to compile. */
export function compile(crate: WasmCrate): void {
  buildInterceptor();
  const env = { ...process.env, WASM_BINDGEN_USE_JS_SYS: "1" };
  run("cargo", ["build", "--lib", "--profile", crate.profile, "--target", WASM_TARGET], { cwd: crate.dir, env });
}

async function bundle(crate: WasmCrate, outDir: string, optimize: boolean): Promise<void> {
  const workerBuild = await ensureWorkerBuild();
  // worker-build downloads whichever of these it is not given.
  const tools = {
    WASM_BINDGEN_BIN: await ensureWasmBindgen(),
    ESBUILD_BIN: packageBin("esbuild"),
  };
  const args = [`--${crate.profile}`, "--out-dir", relative(crate.dir, outDir), "--no-opt"];
  const inputs = createHash("sha256")
    .update(JSON.stringify([workerBuild, tools, args, optimize]))
    .update(readFileSync(join(ROOT, "package-lock.json")))
    .update(readFileSync(import.meta.filename))
    .update(readFileSync(crate.wasm))
    .digest("hex");

  const [stamp, wasm] = [join(outDir, ".inputs"), join(outDir, "index_bg.wasm")];
  const outputs = [stamp, join(outDir, "index.js"), wasm];
  if (outputs.every(existsSync) && readFileSync(stamp, "utf8") === inputs) return;

  announce(`bundling ${relative(ROOT, crate.dir)} into ${relative(ROOT, outDir)}`);
  rmSync(stamp, { force: true });
  run(workerBuild, args, { cwd: crate.dir, env: { ...process.env, ...tools } });
  // Not left to worker-build, which keeps function names whatever it is told. They are a tenth of the compressed Worker.
  if (optimize) run(packageBin("wasm-opt"), [wasm, ...WASM_OPT_FLAGS, "--output", wasm]);
  writeFileSync(stamp, inputs);
}
