import { existsSync } from "node:fs";
import { join } from "node:path";
import { packageBin, ROOT } from "./bootstrap/paths.js";
import { announce, runScript } from "./bootstrap/shell.js";
import { checkDashboard } from "./toolchain/build-dashboard.ts";
import { checkInterceptor } from "./toolchain/build-interceptor.ts";
import { type Command, phase, together } from "./toolchain/phases.ts";
import { ensureWasmTarget, WASM_TARGET } from "./toolchain/rust.ts";

type Check = [name: string, command: Command];

const WORKER_0_10 = ["--package", "d1q", "--no-default-features", "--features", "worker-0_10,axum"];

const tsc = (project: string): Command => [packageBin("tsc"), "--project", project];
const clippy = (...args: string[]): Command => ["cargo", "clippy", ...args, "--", "--deny", "warnings"];

const RUST_CHECKS: Check[] = [
  ["rustfmt", ["cargo", "fmt", "--all", "--check"]],
  ["clippy", clippy("--workspace", "--all-targets")],
  ["clippy for wasm", clippy("--workspace", "--lib", "--target", WASM_TARGET)],
  ["clippy with worker 0.10", clippy("--lib", ...WORKER_0_10, "--target", WASM_TARGET)],
];
const SCRIPT_CHECKS: Check[] = [
  ["the faults' texts", [process.execPath, "scripts/faults.ts", "--check"]],
  ["eslint", [packageBin("eslint"), "--max-warnings", "0"]],
  ["tsc", tsc(".")],
  ["tsc for the dashboard", tsc("dashboard")],
  ["tsc for the npm package and its type tests", tsc("tests/types")],
  ["tsc for the type tests that declare Kinds", tsc("tests/types/registered")],
];
// Its peers are installed only once it has been run.
if (existsSync(join(ROOT, "bench/node_modules"))) SCRIPT_CHECKS.push(["tsc for the benchmark", tsc("bench")]);

await runScript(async () => {
  announce("checking the built dashboard and interceptor");
  checkDashboard();
  checkInterceptor();
  ensureWasmTarget();
  await together(runInTurn(RUST_CHECKS), runInTurn(SCRIPT_CHECKS));
});

async function runInTurn(checks: Check[]): Promise<void> {
  for (const [name, command] of checks) await phase(name, command);
}
