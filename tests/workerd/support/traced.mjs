import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { readMigrations, readModules } from "../../../rig/program.ts";
import { ROOT } from "./harness.mjs";

const TAIL = `
const spans = new Map();
export default {
  fetch: () => Response.json([...spans.values()]),
  tailStream: () => ({ event, spanContext: { spanId } }) => {
    if (event.type === "spanOpen") spans.set(event.spanId, { id: event.spanId, name: event.name, parent: spanId });
    if (event.type === "spanClose") spans.get(spanId).isClosed = true;
  },
};`;

/** Starts a bundle with a tail Worker that collects its spans, until test `t` ends. The rig has room for only one Worker. */
export async function startTraced(t, { buildDir, runners, vars }) {
  const compatibilityDate = "2026-12-01";
  const modules = Object.entries(readModules(buildDir))
    // The first is the main module.
    .sort(([a], [b]) => (b === "index.js") - (a === "index.js"))
    .map(([name, bytes]) => ({
      type: name.endsWith(".wasm") ? "CompiledWasm" : "ESModule",
      path: join(buildDir, name),
      contents: new Uint8Array(bytes),
    }));
  const app = {
    name: "app",
    compatibilityDate,
    modulesRoot: buildDir,
    modules,
    bindings: vars,
    d1Databases: ["DB"],
    durableObjects: runners ? { D1Q_RUNNERS: { className: runners, useSQLite: true } } : {},
    streamingTails: ["tail"],
  };
  const workers = [app, { name: "tail", compatibilityDate, modules: true, script: TAIL }];
  const miniflare = new Miniflare(convertV4MiniflareOptions({ host: "127.0.0.1", cf: false, handleStructuredLogs() {}, workers }));
  t.after(() => miniflare.dispose());

  const db = await miniflare.getD1Database("DB");
  await db.exec(readMigrations(join(ROOT, "migrations")).flat().map(oneLine).join("\n"));
  const [worker, tail] = [await miniflare.getWorker("app"), await miniflare.getWorker("tail")];
  return {
    db,
    tick: () => worker.scheduled({ cron: "* * * * *" }),
    /** Each is `{ id, name, parent, isClosed }`. They trail the invocation. */
    spans: async () => (await tail.fetch("http://tail/")).json(),
  };
}

/** D1's `exec` takes each line for a statement. */
function oneLine(sql) {
  return sql.replace(/--.*/g, "").replaceAll("\n", " ");
}
