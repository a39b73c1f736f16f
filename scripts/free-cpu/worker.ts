import { readFileSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare, type Request, Response } from "miniflare";
import { ROOT } from "../bootstrap/paths.js";

const BUILD = join(ROOT, "build");

/** Like D1's own client, this binding posts JSON and parses the answer. The database is in another process. */
const MAIN = `
  import Worker from "./index.js";
  const statement = (sql, params = []) => ({ sql, params, bind: (...values) => statement(sql, values) });
  export default {
    async fetch(request, env, context) {
      const batch = async (all) => (await env.D1.fetch("http://d1/", { method: "POST", body: JSON.stringify(all) })).json();
      const { pathname, searchParams } = new URL(request.url);
      if (pathname === "/tick") {
        const vars = { DB: { prepare: statement, batch }, D1Q_SECRET_X: "whsec_" + btoa("a secret of twenty-four b") };
        await new Worker(context, vars).scheduled({ cron: "* * * * *", scheduledTime: Date.now() }, vars, context);
      }
      if (searchParams.has("calls")) console.log("Local workerd loads a formatter for its first line.");
      for (let n = Number(searchParams.get("calls")); n > 0; n--) await batch([statement("SELECT 1")]);
      const post = async () => (await fetch(searchParams.get("url"), { method: "POST", body: "{}" })).text();
      for (let n = Number(searchParams.get("fetches")); n > 0; n--) await post();
      return new Response();
    },
  };`;

export type Batch = (statements: { sql: string; params: unknown[] }[]) => Promise<unknown>;

export interface MeasuredWorker {
  /** The CPU time of workerd's main thread, which runs the isolate, for one request. */
  cpuMs(path: string): Promise<number>;
  stop(): Promise<void>;
}

/** The standalone Worker on the Free plan, alone in a new workerd. */
export async function startWorker(batch: Batch): Promise<MeasuredWorker> {
  const others = children();
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      cf: false,
      compatibilityDate: "2026-12-01",
      modulesRoot: BUILD,
      modules: [
        { type: "ESModule", path: join(BUILD, "main.js"), contents: MAIN },
        { type: "ESModule", path: join(BUILD, "index.js") },
        { type: "CompiledWasm", path: join(BUILD, "index_bg.wasm") },
      ],
      serviceBindings: { D1: async (call: Request) => Response.json(await batch(JSON.parse(await call.text()))) },
      handleStructuredLogs: () => {},
    }),
  );
  await miniflare.ready;
  const pid = children().find((child) => !others.includes(child));
  const spentMs = () => Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, "utf8")) / 1e6;
  return {
    async cpuMs(path) {
      const before = spentMs();
      const response = await miniflare.dispatchFetch(`http://localhost${path}`);
      const body = await response.text();
      if (!response.ok) throw new Error(body);
      return spentMs() - before;
    },
    stop: () => miniflare.dispose(),
  };
}

function children(): string[] {
  return readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").trim().split(" ");
}
