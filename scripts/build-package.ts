import { runScript } from "./bootstrap/shell.js";
import { buildPackage } from "./toolchain/build-package.ts";

await runScript(buildPackage);
