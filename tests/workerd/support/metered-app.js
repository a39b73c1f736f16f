// An application whose handlers make requests in every way that they can, and declare none of them.
import { AsyncLocalStorage } from "node:async_hooks";
import { DurableObject, env as imported } from "cloudflare:workers";
import { batch, defineQueue, done, fail, job, webhook } from "d1q";
import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";

const atModuleLevel = { statement: imported.DB.prepare("SELECT 1"), get: imported.KV.get.bind(imported.KV), fetch };
const trace = new AsyncLocalStorage();

const query = (db) => db.prepare("SELECT 1").first();
const visit = async (url, init) => (await fetch(url, init)).text();
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const kind = (run, options) => job({ ...options, run: async (...given) => done({ result: (await run(...given)) ?? null }) });

async function everyQuery(db) {
  const statement = db.prepare("SELECT ?").bind(1);
  for (const method of ["all", "run", "first", "raw"]) await statement[method]();
  await db.batch([statement, statement]);
}

export const queue = defineQueue()({
  builtins: ["http"],
  jobs: {
    d1: kind((_, { env }) => everyQuery(env.DB)),
    session: kind((_, { env }) => everyQuery(env.DB.withSession())),
    imported: kind(async () => {
      await everyQuery(imported.DB);
      await everyQuery(imported.DB.withSession());
      await imported.DB.exec("SELECT 1");
    }),
    captured: kind(async ({ url }) => {
      const { statement, get, fetch } = atModuleLevel;
      await Promise.all([statement.all(), get("key"), fetch(url).then((response) => response.text())]);
    }),
    drizzle: kind(async (_, { env }) => {
      const db = drizzle(env.DB);
      await db.get(sql`SELECT 1`);
      await db.select({ n: sql`1` }).from(sql`d1q_schema`);
    }),
    kv: kind(async (_, { env: { KV } }) => {
      await KV.put("key", "value");
      await Promise.all([KV.get("key"), KV.getWithMetadata("key"), KV.list(), KV.delete("other")]);
    }),
    r2: kind(async (_, { env: { R2 } }) => {
      const upload = await R2.createMultipartUpload("key");
      await upload.complete([await upload.uploadPart(1, "value")]);
      return (await R2.get("key")).text();
    }),
    stub: kind(async (_, { env }) => {
      const stub = env.GREETERS.getByName("one");
      return [await (await stub.fetch("http://greeter/")).text(), await stub.greet()];
    }),
    service: kind(async (_, { env }) => (await env.SERVICE.fetch("http://service/")).text()),
    producer: kind((_, { env }) => env.QUEUE.send("message")),
    unawaited: kind((_, { env }) => void times(3, () => query(env.DB))),
    enqueuing: kind(async (_, { env, id }) => {
      await queue.add(env, "nothing", {});
      await queue.get(env, { id });
    }),
    nothing: kind(() => {}),
    wrapped: kind(() => {}),
    failing: job({ run: () => fail("on purpose"), onFailure: async ({ url }) => void (await times(12, () => visit(url))) }),
    batched: batch({ size: 1, run: async (_, { env }) => void (await times(2, () => query(env.DB))) }),
    stepping: kind(({ url }, { env, step }) => step.do("work", () => Promise.all([query(env.DB), visit(url), visit(url)]))),
    quickStep: kind(async (_, { step }) => {
      // The run then hears of the handler before it hears of the step.
      for (let hops = 0; hops < 10; hops++) await undefined;
      await step.do("work", () => 1);
    }),
    slowStep: kind((_, { step }) => step.do("work", () => sleep(1))),
    hook: webhook({ resolve: ({ url }) => ({ url }) }),

    wide: kind(async ({ url, fetches }) => {
      const shared = new URL(url);
      await times(fetches, (n) => visit(Object.assign(shared, { pathname: `/${n}` })));
    }),
    manyQueries: kind(() => times(30, () => imported.DB.batch([imported.DB.prepare("SELECT 1")])).then(({ length }) => length)),
    impatient: kind(async ({ url }) => {
      let answered = 0;
      const slow = times(6, () => visit(`${url}slow`).then(() => answered++));
      const error = await visit(`${url}never`, { signal: AbortSignal.timeout(20) }).catch(({ name }) => name);
      const atAbort = { error, answered };
      await slow;
      return atAbort;
    }),
    greedy: kind(async (_, { env }) => {
      for (;;) await query(env.DB);
    }),
    looking: kind(() => {
      imported.LEFT_BY_A_JOB = true;
      return Reflect.ownKeys(imported).map(String);
    }),
    traced: kind(({ url }, { id }) => {
      const inherited = trace.getStore();
      return trace.run(id, () => times(6, () => visit(url)).then(() => inherited));
    }),
  },
  async around({ kind, env }, next) {
    if (kind === "wrapped") await query(env.DB);
    return next();
  },
});

export class Greeter extends DurableObject {
  fetch() {
    return new Response("hello");
  }

  greet() {
    return query(this.env.DB).then(() => "hi");
  }
}

export const D1qRunner = queue.runner();

export default {
  scheduled: queue.scheduled,
  async fetch(request, env) {
    const url = new URL(request.url).searchParams.get("url");
    if (url) await Promise.all([times(6, () => visit(url)), query(env.DB)]);
    return Response.json({ keys: Reflect.ownKeys(imported).map(String), names: [imported.DB.prepare.name, imported.DB.withSession.name] });
  },
};
