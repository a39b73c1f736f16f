import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { convertV4MiniflareOptions, Miniflare, type Request, type Response } from "miniflare";
import { Database } from "./database.ts";
import type { Plan } from "./in-worker/fault-plan.ts";
import type { Commands, Invocation } from "./in-worker/gateway.ts";
import type { Program } from "./program.ts";

const IN_WORKER = join(import.meta.dirname, "in-worker");
/** The first is the main module. */
const GATEWAY = [...new Set(["gateway.ts", ...readdirSync(IN_WORKER)])].map((name) => ({
  type: "ESModule" as const,
  path: join(IN_WORKER, name),
  contents: transformSync(readFileSync(join(IN_WORKER, name)), { loader: "ts" }).code,
}));
/** Local workerd has no memory limit, so V8 would let garbage pile up. A Worker that needs more than this crashes. */
const SMALL_HEAP = "--max-old-space-size=48 --max-semi-space-size=4";

type Answer<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;
export type Vars = Record<string, string | number>;

export interface RigOptions {
  /** The names of the D1 bindings. */
  databases?: string[];
  /** The variables of every invocation. */
  vars?: Vars;
  services?: Record<string, (request: Request) => Response | Promise<Response>>;
  /** More of Miniflare's options, such as `kvNamespaces`, `r2Buckets` and `durableObjects`. */
  resources?: { durableObjects?: object; [option: string]: unknown };
  /** Stops the clock between I/O, as Cloudflare does, and gives handlers a global `burn(ms)` to spend CPU time with. */
  frozenClock?: boolean;
  /** The class to bind as `D1Q_RUNNERS`. Its objects have `vars` and no faults. */
  runners?: string;
  /** Keeps the databases on disk, where wrangler can open them. */
  stateDir?: string;
  /** Caps the heap, and opens the inspector for `watchHeap`. */
  measuresMemory?: boolean;
  onLog?: (line: string) => void;
}

/**
 * A program on local workerd and D1, behind in-worker/gateway.ts and under the limits of in-worker/limits.ts. Its
 * databases are empty until `migrate`.
 */
export class Rig {
  readonly miniflare: Miniflare;
  readonly databases: Record<string, Database>;
  /** The first of them. */
  readonly db: Database;
  readonly #migrations: string[][];
  readonly #vars: Vars;

  constructor({ modules, migrations }: Program, options: RigOptions = {}) {
    const { databases = ["DB"], vars = {}, services, resources, frozenClock, runners, stateDir, measuresMemory, onLog } = options;
    const mounted = Object.entries(modules).map(([name, contents]) => ({
      type: name.endsWith(".wasm") ? ("CompiledWasm" as const) : ("ESModule" as const),
      path: join(IN_WORKER, name),
      contents: new Uint8Array(contents),
    }));
    if (measuresMemory) process.env.MINIFLARE_WORKERD_V8_FLAGS = SMALL_HEAP;
    this.miniflare = new Miniflare(
      convertV4MiniflareOptions({
        host: "127.0.0.1",
        cf: false,
        name: "d1q",
        compatibilityDate: "2026-12-01",
        modulesRoot: IN_WORKER,
        modules: [...GATEWAY, ...mounted],
        d1Databases: databases,
        resourcePersistencePath: stateDir,
        serviceBindings: services,
        handleStructuredLogs: ({ message }) => onLog?.(message),
        ...resources,
        bindings: { ...(runners && vars), ...(frozenClock && { RIG_FROZEN_CLOCK: true }) },
        durableObjects: { ...resources?.durableObjects, ...(runners && { D1Q_RUNNERS: { className: runners, useSQLite: true } }) },
        ...(measuresMemory && { inspectorPort: 0, unsafeInspectorProxy: true }),
      }),
    );
    this.databases = Object.fromEntries(databases.map((name) => [name, new Database(this, name)]));
    this.db = this.databases[databases[0]];
    this.#migrations = migrations;
    this.#vars = vars;
  }

  async migrate(): Promise<void> {
    for (const db of Object.values(this.databases)) await db.apply(this.#migrations);
  }

  /**
   * Gives `{ error, calls, rowsRead, rowsWritten, databaseMs, faults, killed, sessions }` and the `usage` of its
   * limits, `{ refusals, fetches, queued, cpuMs }`, once its `waitUntil` work is done too. A variable that is `undefined` unsets the rig's.
   */
  tick(vars: Invocation["vars"] = {}, plan: Plan = {}) {
    return this.send("tick", { vars: { ...this.#vars, ...vars }, plan });
  }

  /** Also gives `{ status, headers, body }`. */
  request(path: string, { vars, plan, ...init }: Invocation & RequestInit = {}) {
    return this.send("request", { path, init, vars: { ...this.#vars, ...vars }, plan });
  }

  async send<Name extends keyof Commands>(command: Name, options?: Parameters<Commands[Name]>[1]): Promise<Answer<Name>> {
    const body = JSON.stringify({ command, options });
    const response = await this.miniflare.dispatchFetch("http://localhost/", { method: "POST", body });
    if (!response.ok) throw new Error(`the Worker crashed or hung during ${command}: ${await response.text()}`);
    return (await response.json()) as Answer<Name>;
  }

  async stop(): Promise<void> {
    await this.miniflare.dispose();
    if (process.env.MINIFLARE_WORKERD_V8_FLAGS === SMALL_HEAP) delete process.env.MINIFLARE_WORKERD_V8_FLAGS;
  }
}

/** For a caller that plans no faults, so that an error is the end of it. */
export function succeeded<T extends { error?: string; status?: number; body?: string; refusals?: string[] }>(answer: T): T {
  if (answer.refusals?.length) throw new Error(`Cloudflare would have refused the Worker: ${answer.refusals.join(" ")}`);
  if (answer.error || (answer.status ?? 200) >= 400) throw new Error(`the Worker failed: ${answer.error ?? answer.body}`);
  return answer;
}
