import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { DevServer } from "./dev-server.ts";
import type { LocalDatabase } from "./local-database.ts";

const TICK_EVERY_MS = 10_000;

/** Asks only on a terminal, so that a script or CI is never left waiting. */
export async function wantsDashboard(): Promise<boolean> {
  if (process.argv.includes("--dashboard")) return true;
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // Ctrl-C and Ctrl-D reject.
  const answer = await terminal.question("Leave the dashboard open on sample data? [y/N] ").catch(() => "");
  terminal.close();
  return /^y/i.test(answer.trim());
}

/** Stands in for cron until a signal ends the process. */
export async function serveDashboard(server: DevServer, database: LocalDatabase, token: string): Promise<never> {
  database.load(readFileSync(join(import.meta.dirname, "sample.sql"), "utf8"));
  console.log(`Dashboard: ${server.origin}/\nToken:     ${token}\nCtrl-C stops it and removes the database.`);
  for (;;) {
    await server.tick();
    await sleep(TICK_EVERY_MS);
  }
}
