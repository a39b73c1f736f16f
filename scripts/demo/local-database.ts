import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageBin } from "../bootstrap/paths.js";
import { capture } from "../bootstrap/shell.js";

/** The local D1 database in `stateDir`, through the same wrangler commands that a user would type. */
export class LocalDatabase {
  #stateDir: string;

  constructor(stateDir: string) {
    this.#stateDir = stateDir;
  }

  migrate(): void {
    this.#wrangler("migrations", "apply", "DB");
  }

  load(sql: string): void {
    const file = join(this.#stateDir, "load.sql");
    writeFileSync(file, sql);
    this.#wrangler("execute", "DB", "--file", file);
  }

  /** The rows of each statement. */
  query(...statements: string[]): unknown[][] {
    const output = this.#wrangler("execute", "DB", "--json", "--command", statements.join(";\n"));
    return JSON.parse(output).map(({ results }: { results: unknown[] }) => results);
  }

  #wrangler(...args: string[]): string {
    return capture(packageBin("wrangler"), ["d1", ...args, "--local", "--persist-to", this.#stateDir]);
  }
}
