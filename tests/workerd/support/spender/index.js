// A Worker with no queue in it, which spends what it is told to, for testing the rig's limits.
import { env as imported } from "cloudflare:workers";

const REQUESTS = {
  query: ({ DB }) => DB.prepare("SELECT 1").first(),
  importedQuery: () => imported.DB.batch([imported.DB.prepare("SELECT 1")]),
  kv: ({ KV }) => KV.get("key"),
  r2: ({ R2 }) => R2.head("key"),
  stub: ({ D1Q_RUNNERS }) => D1Q_RUNNERS.getByName("idle").fetch("http://object/", { method: "POST", body: "{}" }),
  fetch: async (_, url) => (await fetch(url)).text(),
};

/** Makes `counts[name]` of each request, 50 at a time. Gives how many failed with each error. */
async function spend({ url, counts = {} }, env) {
  const errors = {};
  const note = ({ message }) => (errors[message] = (errors[message] ?? 0) + 1);
  for (const [name, count] of Object.entries(counts)) {
    for (let left = count; left > 0; left -= 50) {
      await Promise.all(Array.from({ length: Math.min(left, 50) }, () => REQUESTS[name](env, url).catch(note)));
    }
  }
  return Response.json(errors);
}

/** How far the clock has moved after computing, then after a timer, and then after I/O. */
async function watchClock(burnMs, env) {
  const start = Date.now();
  globalThis.burn(burnMs);
  const moved = [Date.now() - start];
  await new Promise((resolve) => setTimeout(resolve, 5));
  moved.push(Date.now() - start);
  await REQUESTS.query(env);
  return Response.json([...moved, Date.now() - start]);
}

export class D1qRunner {
  constructor(_, env) {
    this.fetch = async (request) => spend(await request.json(), env);
  }
}

export default {
  async fetch(request, env) {
    const { object, burnMs, ...order } = await request.json();
    if (burnMs) return watchClock(burnMs, env);
    if (!object) return spend(order, env);
    return env.D1Q_RUNNERS.getByName(object).fetch(request.url, { method: "POST", body: JSON.stringify(order) });
  },
};
