// Gives a recipe of the manual the bindings that it imagines. Each of their methods is a POST to the test's receiver.
const BINDINGS = ["BANK", "CARRIER", "CATALOG", "IMAGES", "MODEL", "STOCK"];

function partner(url) {
  const call = async (method, given) => {
    const signal = given.find((value) => value instanceof AbortSignal);
    const body = JSON.stringify(given.filter((value) => value !== signal));
    const response = await fetch(`${url}.${method}`, { method: "POST", body, signal });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return method === "takeBack" ? undefined : text;
  };
  return new Proxy({}, { get: (_, method) => (...given) => call(method, given) });
}

const withPartners = (env) => ({ ...env, ...Object.fromEntries(BINDINGS.map((name) => [name, partner(env.PARTNERS + name)])) });

/** A recipe that is no whole Worker gets one, in which `/name?key=..` calls its export of that name. */
export function workerOf(recipe) {
  const worker = recipe.default ?? {
    scheduled: recipe.queue.scheduled,
    async fetch(request, env) {
      const { pathname, searchParams } = new URL(request.url);
      return Response.json(await recipe[pathname.slice(1)](env, searchParams.get("key")));
    },
  };
  return {
    scheduled: (controller, env, ctx) => worker.scheduled(controller, withPartners(env), ctx),
    fetch: (request, env, ctx) => worker.fetch(request, withPartners(env), ctx),
  };
}
