import { announce, run, runScript } from "./bootstrap/shell.js";
import { runWorkerdTests } from "./toolchain/workerd-tests.ts";

await runScript(async () => {
  announce("running the Rust tests");
  run("cargo", ["test", "--workspace"]);
  await runWorkerdTests();
});
