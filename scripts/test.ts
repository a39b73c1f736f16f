import { announce, run, runScript } from "./bootstrap/shell.js";
import { runInstallTests } from "./toolchain/install-tests.ts";
import { runWorkerdTests } from "./toolchain/workerd-tests.ts";

await runScript(async () => {
  announce("running the Rust tests");
  run("cargo", ["test", "--workspace"]);
  await runWorkerdTests();
  runInstallTests();
});
