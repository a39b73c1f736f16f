import { announce, run, runScript } from "./bootstrap/shell.js";

await runScript(async () => {
  announce("writing js/src/generated and dashboard/generated from the crate");
  // The tests that otherwise check these files write them when this is set.
  process.env.UPDATE_EXPECT = "1";
  run("cargo", ["test", "--workspace", "--lib", "the_generated_"]);
});
