import { Miniflare } from "miniflare";
import { Database } from "./database.ts";
import type { Plan } from "./in-worker/fault-plan.ts";
import type { Commands, Invocation } from "./in-worker/gateway.ts";
import { miniflareOptions, newVersion, type RigOptions, type Vars, type Version } from "./options.ts";
import type { Program } from "./program.ts";

export type { RigOptions, Vars };

/** Local workerd has no memory limit, so V8 would let garbage pile up. A Worker that needs more than this crashes. */
const SMALL_HEAP = "--max-old-space-size=48 --max-semi-space-size=4";

type Answer<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;

/**
 * A program on local workerd and D1, behind in-worker/gateway.ts and under the limits of in-worker/limits.ts. Its
 * databases are empty until `migrate`.
 */
export class Rig {
  readonly miniflare: Miniflare;
  readonly databases: Record<string, Database>;
  /** The first of them. */
  readonly db: Database;
  readonly #options: RigOptions;
  readonly #refusalsBeforeRestart: string[] = [];
  #migrations: string[][];
  #version: Version;

  constructor({ modules, migrations }: Program, options: RigOptions = {}) {
    const { databases = ["DB"], vars = {}, measuresMemory } = options;
    this.#options = { ...options, databases };
    this.#migrations = migrations;
    this.#version = newVersion(modules, vars);
    if (measuresMemory) process.env.MINIFLARE_WORKERD_V8_FLAGS = SMALL_HEAP;
    this.miniflare = new Miniflare(miniflareOptions(this.#version, this.#options));
    this.databases = Object.fromEntries(databases.map((name) => [name, new Database(this, name)]));
    this.db = this.databases[databases[0]];
  }

  async migrate(): Promise<void> {
    for (const db of Object.values(this.databases)) await db.apply(this.#migrations);
  }

  /**
   * Gives `{ error, calls, rowsRead, rowsWritten, databaseMs, faults, killed, sessions }` and the `usage` of its
   * limits, `{ refusals, fetches, queued, cpuMs }`, once its `waitUntil` work is done too. A variable that is `undefined` unsets the rig's.
   */
  tick(vars: Invocation["vars"] = {}, plan: Plan = {}) {
    return this.send("tick", { vars: { ...this.#version.vars, ...vars }, plan });
  }

  /** Also gives `{ status, headers, body }`. */
  request(path: string, { vars, plan, ...init }: Invocation & RequestInit = {}) {
    return this.send("request", { path, init, vars: { ...this.#version.vars, ...vars }, plan });
  }

  /**
   * Gives `{ requests, storageRows, deepest, placements }` for the runners' class, since workerd last started.
   * in-worker/objects.ts says what each means.
   */
  objects() {
    return this.send("objects");
  }

  /** Each distinct error with which Cloudflare would have refused the Worker or its objects, before restarts too. */
  async refusals(): Promise<string[]> {
    return [...new Set([...this.#refusalsBeforeRestart, ...(await this.send("refusals"))])];
  }

  /** Kills workerd and starts the same version again. The databases and the objects' storage are kept. */
  async restart(): Promise<void> {
    this.#refusalsBeforeRestart.push(...(await this.send("refusals")));
    await this.miniflare.setOptions(miniflareOptions(this.#version, this.#options));
  }

  /** Restarts with a new version id, and `vars` over the present ones. A `program` has its further migrations applied first. */
  async deploy({ program, vars }: { program?: Program; vars?: Vars } = {}): Promise<void> {
    const further = program?.migrations.slice(this.#migrations.length) ?? [];
    for (const db of Object.values(this.databases)) await db.apply(further);
    this.#migrations = [...this.#migrations, ...further];
    this.#version = newVersion(program?.modules ?? this.#version.modules, { ...this.#version.vars, ...vars });
    await this.restart();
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
