import { runScript } from "./bootstrap/shell.js";
import { runWorkerdTests } from "./toolchain/workerd-tests.ts";

await runScript(() => runWorkerdTests(process.argv.slice(2)));
