import { runScript } from "./bootstrap/shell.js";
import { runInstallTests } from "./toolchain/install-tests.ts";

await runScript(async () => runInstallTests(process.argv.slice(2)));
