import { announce, run } from "../bootstrap/shell.js";

const EVERY_TEST = "tests/install/*.test.mjs";
const HUNG_AFTER_MS = 1_200_000;

/** `args` go to `node --test`: options, then the files to run if not all of them. */
export function runInstallTests(args: string[] = []): void {
  announce("installing the packages in new projects");
  const files = args.some((arg) => arg.endsWith(".mjs")) ? [] : [EVERY_TEST];
  // One file at a time, since they build into one target folder.
  const options = ["--test-reporter=spec", `--test-timeout=${HUNG_AFTER_MS}`, "--test-concurrency=1"];
  run(process.execPath, ["--test", ...options, ...args, ...files]);
}
