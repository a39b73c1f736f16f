import { runScript } from "./bootstrap/shell.js";
import { buildDashboard } from "./toolchain/build-dashboard.ts";
import { buildInterceptor } from "./toolchain/build-interceptor.ts";
import { INSTALL_TESTS, nodeTest, WORKERD_TESTS } from "./toolchain/node-tests.ts";
import { phase, together } from "./toolchain/phases.ts";
import { ensureWasmTarget } from "./toolchain/rust.ts";
import { buildTypeScriptApp } from "./toolchain/test-workers.ts";

const script = (name: string, path: string) => phase(name, [process.execPath, path]);

await runScript(async () => {
  ensureWasmTarget();
  buildDashboard();
  buildInterceptor();
  // Their clock is virtual, so they can make do with the time that the others leave.
  const rustTests = phase("the Rust tests", ["nice", "cargo", "test", "--workspace"]);
  await together(rustTests, build().then(testWhatWasBuilt));
});

async function build(): Promise<void> {
  await together(
    script("the Worker's build", "scripts/build.ts"),
    script("the package's build", "scripts/build-package.ts"),
    script("the test Workers' build", "scripts/build-test-workers.ts"),
    script("the search for Chromium", "scripts/install-chromium.ts"),
  );
  buildTypeScriptApp();
}

function testWhatWasBuilt(): Promise<void> {
  return together(phase("the workerd tests", nodeTest(WORKERD_TESTS)), phase("the install tests", nodeTest(INSTALL_TESTS)));
}
