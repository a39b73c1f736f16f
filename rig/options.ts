import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { convertV4MiniflareOptions, type Request, type Response } from "miniflare";
import type { Modules } from "./program.ts";

const IN_WORKER = join(import.meta.dirname, "in-worker");
/** The first is the main module. */
const GATEWAY = [...new Set(["gateway.ts", ...readdirSync(IN_WORKER)])].map((name) => ({
  type: "ESModule" as const,
  path: join(IN_WORKER, name),
  contents: transformSync(readFileSync(join(IN_WORKER, name)), { loader: "ts" }).code,
}));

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
  /** What D1 gives as `meta.served_by_region`, such as `WEUR`. Without it there is none, as under `wrangler dev`. */
  region?: string;
  /** The name of the `version_metadata` binding, `CF_VERSION_METADATA` by default. `false` leaves it out. */
  versionBinding?: string | false;
  /** Gives namespaces a stand-in for `jurisdiction()`. Without it that method throws, as under `wrangler dev`. */
  jurisdictions?: boolean;
  /** Keeps the databases on disk, where wrangler can open them. */
  stateDir?: string;
  /** Caps the heap, and opens the inspector for `watchHeap`. */
  measuresMemory?: boolean;
  onLog?: (line: string) => void;
}

/** What a deploy replaces. `metadata` is the value of the `version_metadata` binding. */
export interface Version {
  modules: Modules;
  vars: Vars;
  metadata: Record<"id" | "tag" | "timestamp", string>;
}

export function newVersion(modules: Modules, vars: Vars): Version {
  return { modules, vars, metadata: { id: crypto.randomUUID(), tag: "", timestamp: new Date().toISOString() } };
}

export function miniflareOptions({ modules, vars, metadata }: Version, options: RigOptions) {
  const { databases, services, resources, frozenClock, runners, stateDir, measuresMemory, onLog } = options;
  const { region, jurisdictions, versionBinding = "CF_VERSION_METADATA" } = options;
  const mounted = Object.entries(modules).map(([name, contents]) => ({
    type: name.endsWith(".wasm") ? ("CompiledWasm" as const) : ("ESModule" as const),
    path: join(IN_WORKER, name),
    contents: new Uint8Array(contents),
  }));
  return convertV4MiniflareOptions({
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
    bindings: {
      ...(runners && vars),
      // Miniflare's own binding would get a new id at every restart.
      ...(versionBinding && { [versionBinding]: metadata }),
      ...(frozenClock && { RIG_FROZEN_CLOCK: true }),
      ...(region && { RIG_REGION: region }),
      ...(jurisdictions && { RIG_JURISDICTIONS: true }),
    },
    durableObjects: { ...resources?.durableObjects, ...(runners && { D1Q_RUNNERS: { className: runners, useSQLite: true } }) },
    ...(measuresMemory && { inspectorPort: 0, unsafeInspectorProxy: true }),
  });
}
