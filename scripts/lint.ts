import { existsSync } from "node:fs";
import { join } from "node:path";
import { packageBin, ROOT } from "./bootstrap/paths.js";
import { announce, run, runScript } from "./bootstrap/shell.js";
import { checkDashboard } from "./toolchain/build-dashboard.ts";
import { ensureWasmTarget, WASM_TARGET } from "./toolchain/rust.ts";

const DENY_WARNINGS = ["--", "--deny", "warnings"];
const WORKER_0_10 = ["--package", "d1q", "--no-default-features", "--features", "worker-0_10"];

const CHECKS: [name: string, command: string, args: string[]][] = [
  ["rustfmt", "cargo", ["fmt", "--all", "--check"]],
  ["eslint", packageBin("eslint"), ["--max-warnings", "0"]],
  ["tsc", packageBin("tsc"), []],
  ["tsc for the dashboard", packageBin("tsc"), ["--project", "dashboard"]],
  ["tsc for the npm package and its type tests", packageBin("tsc"), ["--project", "tests/types"]],
  ["clippy", "cargo", ["clippy", "--workspace", "--all-targets", ...DENY_WARNINGS]],
  ["clippy for wasm", "cargo", ["clippy", "--workspace", "--lib", "--target", WASM_TARGET, ...DENY_WARNINGS]],
  ["clippy with worker 0.10", "cargo", ["clippy", "--lib", ...WORKER_0_10, "--target", WASM_TARGET, ...DENY_WARNINGS]],
];
// Its peers are installed only once it has been run.
if (existsSync(join(ROOT, "bench/node_modules"))) CHECKS.push(["tsc for the benchmark", packageBin("tsc"), ["--project", "bench"]]);

await runScript(async () => {
  announce("checking the built dashboard");
  checkDashboard();
  ensureWasmTarget();
  for (const [name, command, args] of CHECKS) {
    announce(`running ${name}`);
    run(command, args);
  }
});
