#!/usr/bin/env node
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Failure } from "./failure.ts";
import { init } from "./init.ts";
import { PACKAGE_ROOT } from "./paths.ts";
import { initStandalone } from "./standalone.ts";
import { tick, tickForever } from "./tick.ts";

const USAGE = `Usage:
  d1q init                      add the cron trigger and d1q's migrations to your Worker
  d1q init --runners            the same, and add runners for slow jobs and exact times
  d1q init --standalone [DIR]   scaffold the standalone Worker, by default in d1q-worker
      --config FILE             your wrangler configuration
      --env NAME                its named environment
      --binding NAME            its D1 binding, if it has several
  d1q tick                      run one tick on a local wrangler dev or vite dev
      --port PORT               8787 by default
      --every SECONDS           keep ticking, with this pause
  d1q split-dump DUMP OUTPUT    rewrite an export so that D1 can import it
  d1q --version`;

const TEXT = { type: "string" } as const;
const DAY_SECONDS = 86_400;

async function main([command, ...args]: string[]): Promise<void> {
  if ([command, ...args].some((arg) => arg === "--help" || arg === "-h")) return console.log(USAGE);
  switch (command) {
    case "init":
      return initCommand(args);
    case "tick":
      return tickCommand(args);
    case "split-dump":
      return splitDumpCommand(args);
    case "--version":
      return console.log(JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version);
    default:
      throw new Failure(`${command ? `there is no command ${command}` : "name a command"}\n${USAGE}`);
  }
}

function initCommand(args: string[]): void {
  const options = { standalone: { type: "boolean" }, runners: { type: "boolean" }, config: TEXT, env: TEXT, binding: TEXT } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (positionals.length > (values.standalone ? 1 : 0)) throw new Failure(`unexpected argument ${positionals.at(-1)}\n${USAGE}`);
  if (values.standalone) initStandalone(positionals[0] ?? "d1q-worker", values);
  else init(values);
}

function tickCommand(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { port: TEXT, every: TEXT } });
  const port = Number(values.port ?? 8787);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) throw new Failure("--port must be from 1 to 65535");
  if (values.every === undefined) return tick(port);
  const seconds = Number(values.every);
  if (!(seconds > 0 && seconds <= DAY_SECONDS)) throw new Failure("--every must be a number of seconds above 0, up to a day");
  return tickForever(port, seconds * 1000);
}

async function splitDumpCommand(args: string[]): Promise<void> {
  const [input, output, extra] = parseArgs({ args, allowPositionals: true }).positionals;
  if (!input || !output || extra) throw new Failure(`split-dump takes two files\n${USAGE}`);
  // It loads wrangler, which is slow and which no other command needs.
  const { splitDump } = await import("./split-dump.ts");
  writeFileSync(output, splitDump(readFileSync(input, "utf8")), { flag: "wx" });
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  // Node's own errors, about a file or an option, have a code and a plain message.
  if (!(error instanceof Failure || (error instanceof Error && "code" in error))) throw error;
  console.error(`d1q: ${error.message}`);
  process.exitCode = 1;
}
