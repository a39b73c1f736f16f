import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { packageBin, ROOT } from "../bootstrap/paths.js";
import { ScriptError } from "../bootstrap/shell.js";

const ANY_FREE_PORT = ["--ip", "127.0.0.1", "--port", "0", "--inspector-port", "0"];

/** `wrangler dev --test-scheduled`, running until `stop` or this process's exit. */
export class DevServer {
  log = "";
  origin: string | undefined;
  #wrangler: ChildProcess;
  #closed: Promise<unknown>;

  constructor(stateDir: string, settings: Record<string, number | string>) {
    const vars = Object.entries(settings).flatMap(([name, value]) => ["--var", `${name}:${value}`]);
    const args = ["dev", "--test-scheduled", "--persist-to", stateDir, ...ANY_FREE_PORT, ...vars];
    // Its own process group, so that one signal reaches workerd and esbuild too.
    this.#wrangler = spawn(packageBin("wrangler"), args, { cwd: ROOT, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.#closed = once(this.#wrangler, "close");
    for (const output of [this.#wrangler.stdout, this.#wrangler.stderr]) {
      output?.setEncoding("utf8").on("data", (text: string) => (this.log += stripVTControlCharacters(text)));
    }
    process.prependListener("exit", () => this.#terminate());
  }

  async ready(): Promise<void> {
    while (!(this.origin = /Ready on (http:\S+)\s/.exec(this.log)?.[1])) {
      if (!this.#isRunning()) throw new ScriptError(`wrangler dev did not start:\n${this.log}`);
      await sleep(100);
    }
  }

  /** Unlike /__scheduled, this route answers 500 when the tick throws. */
  async tick(): Promise<void> {
    const response = await fetch(`${this.origin}/cdn-cgi/local/scheduled`);
    const body = await response.text();
    if (!response.ok) throw new ScriptError(`a tick failed (${body}). The Worker's log:\n${this.log}`);
  }

  async stop(): Promise<void> {
    this.#terminate();
    await this.#closed;
  }

  #isRunning(): boolean {
    return this.#wrangler.exitCode === null && this.#wrangler.signalCode === null;
  }

  #terminate(): void {
    if (this.#wrangler.pid && this.#isRunning()) process.kill(-this.#wrangler.pid, "SIGTERM");
  }
}
