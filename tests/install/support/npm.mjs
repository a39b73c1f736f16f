import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { until } from "../../../rig/until.ts";

export const ROOT = resolve(import.meta.dirname, "../../..");
const PATH = process.env.PATH.split(delimiter);
const ANY_FREE_PORT = ["--ip", "127.0.0.1", "--port", "0", "--inspector-port", "0"];

/** Without what `npm test` adds about this checkout. The user's own npm settings stay. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(package_|lifecycle_|config_local_prefix)/.test(name))),
  PATH: PATH.filter((dir) => !dir.includes(join("node_modules", ".bin"))).join(delimiter),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_SEND_METRICS: "false",
};

export function temporaryDir(after) {
  const dir = mkdtempSync(join(tmpdir(), "d1q-npm-"));
  after(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A PATH of only Node, npm and the shell, since Rust may share a folder with any of them. */
export function envWithoutRust(binDir) {
  mkdirSync(binDir);
  symlinkSync(process.execPath, join(binDir, "node"));
  for (const tool of ["npm", "sh"]) symlinkSync(PATH.map((dir) => join(dir, tool)).find(existsSync), join(binDir, tool));
  return { ...ENV, PATH: binDir };
}

/** A user's folder, and the commands that they type in it. */
export class NpmProject {
  #env;

  constructor(dir, env = ENV) {
    this.dir = dir;
    this.#env = env;
  }

  path(name) {
    return join(this.dir, name);
  }

  async run(command, ...args) {
    const running = promisify(execFile)(command, args, { cwd: this.dir, env: this.#env, maxBuffer: Infinity });
    running.child.stdin.end();
    try {
      return (await running).stdout;
    } catch (error) {
      error.message += error.stdout;
      throw error;
    }
  }

  /** As `npx` would, but it can never fetch a package. */
  npx(command, ...args) {
    return this.run(this.#bin(command), ...args);
  }

  /** The rows of one statement on the local database. */
  async sql(statement, ...flags) {
    const output = await this.npx("wrangler", "d1", "execute", "DB", "--local", "--json", "--command", statement, ...flags);
    return JSON.parse(output)[0].results;
  }

  /** Runs `wrangler dev` until test `t` ends. */
  dev(t, ...flags) {
    return this.#serve(t, "wrangler", ["dev", ...ANY_FREE_PORT, ...flags], /Ready on (http:\S+:(\d+))\s/);
  }

  /** Runs `vite dev` or `vite preview` until test `t` ends. */
  vite(t, command) {
    return this.#serve(t, "vite", [command, "--port", "0"], /Local: +(http:\S+:(\d+))\//);
  }

  /** `ready` finds the server's origin and port in its output. */
  async #serve(t, command, args, ready) {
    // Its own process group, so that one signal reaches workerd and esbuild too.
    const options = { cwd: this.dir, env: this.#env, detached: true, stdio: ["ignore", "pipe", "pipe"] };
    const server = spawn(this.#bin(command), args, options);
    const closed = once(server, "close");
    let log = "";
    for (const output of [server.stdout, server.stderr]) output.on("data", (text) => (log += stripVTControlCharacters(`${text}`)));
    t.after(async () => {
      if (!t.passed) t.diagnostic(log);
      if (server.exitCode === null) process.kill(-server.pid, "SIGTERM");
      await closed;
    });

    const [, origin, port] = await until(`${command} ${args[0]}`, () => ready.exec(log));
    return { origin, tick: () => this.npx("d1q", "tick", "--port", port) };
  }

  #bin(command) {
    return this.path(`node_modules/.bin/${command}`);
  }
}
