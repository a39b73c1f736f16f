import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { packageBin, ROOT } from "../../../scripts/bootstrap/paths.js";
import { ensureWasmBindgen, ensureWorkerBuild, WASM_TARGET } from "../../../scripts/toolchain/rust.ts";
import { copyWorkingTree, TARGET } from "./working-tree.mjs";

/** With the checkout's target folder and profile, a project finds most of d1q's dependencies compiled. */
const ENV = {
  CARGO_TARGET_DIR: TARGET,
  CARGO_INCREMENTAL: "0",
  CARGO_PROFILE_DEV_DEBUG: "false",
  CARGO_PROFILE_DEV_DEBUG_ASSERTIONS: "false",
  CARGO_PROFILE_DEV_OVERFLOW_CHECKS: "true",
  // worker-build sets it, and a build without it would compile the bindings again.
  WASM_BINDGEN_USE_JS_SYS: "1",
};

export function run(cwd, command, args, env = {}) {
  return execFileSync(command, args, { cwd, env: { ...process.env, ...ENV, ...env }, encoding: "utf8", stdio: "pipe" });
}

/** An empty folder until test `t` ends. Its path is the same in every run, or the builds of its crates would pile up. */
export function scratchFolder(t, name) {
  const dir = join(TARGET, "install-tests", name);
  const remove = () => rmSync(dir, { recursive: true, force: true });
  remove();
  mkdirSync(dir, { recursive: true });
  t.after(remove);
  return dir;
}

/** Unpacks what `cargo package` makes into `dir`, and gives the crate's folder. */
export function packCrate(dir) {
  const output = join(dir, "packing");
  run(ROOT, "cargo", ["package", "--package", "d1q", "--allow-dirty", "--no-verify", "--target-dir", output]);
  const archive = readdirSync(join(output, "package")).find((name) => name.endsWith(".crate"));
  // With the archive's fixed times, cargo would take an earlier run's build for this one's.
  run(dir, "tar", ["-xmzf", join(output, "package", archive)]);
  return join(dir, basename(archive, ".crate"));
}

/** Commits the working tree to a new repository in `dir`, and gives its URL. */
export function commitWorkingTree(t, dir) {
  const repository = join(dir, `d1q-${createHash("sha256").update(dir).digest("hex").slice(0, 8)}`);
  copyWorkingTree(".", repository);
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "d1q"]]) run(repository, "git", args);
  t.after(() => forgetClones(basename(repository)));
  return pathToFileURL(repository).href;
}

function forgetClones(name) {
  const caches = ["db", "checkouts"].map((part) => join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "git", part));
  for (const cache of caches.filter(existsSync)) {
    const clones = readdirSync(cache).filter((clone) => clone.toLowerCase().startsWith(`${name.toLowerCase()}-`));
    for (const clone of clones) rmSync(join(cache, clone), { recursive: true });
  }
}

/**
 * Copies examples/booking into `dir`, with `source` in place of d1q's path, and gives the copy. It takes the name of `dir`,
 * because modules of one name would overwrite each other in the target folder.
 */
export function copyBooking(dir, source, workerVersion) {
  const project = join(dir, basename(dir));
  for (const part of ["src", "examples", "migrations/0001_seats.sql"]) {
    cpSync(join(ROOT, "examples/booking", part), join(project, part), { recursive: true });
  }
  const features = workerVersion === "0.10" ? 'default-features = false, features = ["worker-0_10", ' : "features = [";
  const manifest = readFileSync(join(ROOT, "examples/booking/Cargo.toml"), "utf8")
    .replace('name = "booking"', `name = "${basename(project)}"`)
    .replaceAll('path = "../..", features = [', () => `${source}, ${features}`)
    .replace('worker = { version = "0.8"', `worker = { version = "${workerVersion}"`);
  // Otherwise cargo would look for it among the checkout's members.
  writeFileSync(join(project, "Cargo.toml"), `${manifest}\n[workspace]\n`);
  // It keeps wasm-bindgen at the version of our tool. It lists both releases of `worker`, so it decides nothing there.
  cpSync(join(ROOT, "Cargo.lock"), join(project, "Cargo.lock"));
  return project;
}

/** The versions of `name` in the project's lock file. */
export function lockedVersions(project, name) {
  const lock = readFileSync(join(project, "Cargo.lock"), "utf8");
  return [...lock.matchAll(new RegExp(`^name = "${name}"\\r?\\nversion = "(.+)"`, "gm"))].map(([, version]) => version);
}

export async function buildWithWorkerBuild(project) {
  const tools = { WASM_BINDGEN_BIN: await ensureWasmBindgen(), ESBUILD_BIN: packageBin("esbuild") };
  run(project, await ensureWorkerBuild(), ["--dev"], tools);
}

/** Like worker-build's, it calls each handler on the entrypoint. */
const ENTRY = `
import { WorkerEntrypoint } from "cloudflare:workers";
import * as booking from "./index.js";
import module from "./index_bg.wasm";

booking.initSync({ module });

export default class extends WorkerEntrypoint {
  fetch(request) { return booking.fetch.call(this, request, this.env, this.ctx); }
  scheduled(event) { return booking.scheduled.call(this, event, this.env, this.ctx); }
}`;

/** For a release of `worker` that our worker-build does not accept. */
export async function buildWithWasmBindgen(project) {
  run(project, "cargo", ["build", "--lib", "--target", WASM_TARGET]);
  const wasm = join(TARGET, WASM_TARGET, "debug", `${basename(project)}.wasm`);
  run(project, await ensureWasmBindgen(), [wasm, "--target", "web", "--out-dir", "bound", "--out-name", "index"]);
  writeFileSync(join(project, "bound/entry.js"), ENTRY);
  mkdirSync(join(project, "build"));
  const externals = ["--external:cloudflare:*", "--external:./index_bg.wasm"];
  run(project, packageBin("esbuild"), ["bound/entry.js", "--bundle", "--format=esm", "--outfile=build/index.js", ...externals]);
  cpSync(join(project, "bound/index_bg.wasm"), join(project, "build/index_bg.wasm"));
}
