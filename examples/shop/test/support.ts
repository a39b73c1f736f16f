import { applyD1Migrations, createExecutionContext, type D1Migration, reset, waitOnExecutionContext } from "cloudflare:test";
import { env as bindings } from "cloudflare:workers";
import { vi } from "vitest";
import worker from "../src";
import type { Env } from "../src/env";

export const env = bindings as Env & { MIGRATIONS: D1Migration[] };

export async function emptyDatabase() {
  await reset();
  await applyD1Migrations(env.DB, env.MIGRATIONS);
}

/** Gives the response once the run that the request woke has ended too. */
export async function request(method: string, path: string, body?: unknown, vars = {}) {
  const ctx = createExecutionContext();
  const sent = new Request(`http://localhost${path}`, { method, body: JSON.stringify(body) });
  const response = await worker.fetch(sent, { ...env, ...vars }, ctx);
  await waitOnExecutionContext(ctx);
  return response;
}

/** The stockroom, the bank and the carrier. `requests` numbers the keys as they first appear, as in `PUT bank 2`. */
function fakeSuppliers() {
  const statuses: Record<string, number> = { stock: 200, bank: 200, carrier: 200 };
  const requests: string[] = [];
  const keys: string[] = [];
  const done = new Set<string>();
  function answer({ method, url }: Request) {
    const [name] = new URL(url).hostname.split(".");
    if (!keys.includes(url)) keys.push(url);
    const nth = keys.indexOf(url) + 1;
    requests.push(`${method} ${name} ${nth}`);
    if (method === "DELETE" && !done.has(url)) return new Response("no such key", { status: 404 });
    if (statuses[name] !== 200) return new Response(`the ${name} says no`, { status: statuses[name] });
    done[method === "PUT" ? "add" : "delete"](url);
    return new Response(`${name}-${nth}`);
  }
  return { statuses, requests, answer };
}

/** Stands in for everyone whom the shop calls, so that no test reaches the network. */
export function fakePartners() {
  const partners = {
    warehouse: { status: 200, orders: [] as unknown[] },
    mailer: { status: 200, batches: [] as { key: string; to: string; text: string }[][] },
    suppliers: fakeSuppliers(),
    mails: () => partners.mailer.batches.flat().map(({ to, text }) => `${to}: ${text}`),
  };
  vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
    const { warehouse, mailer } = partners;
    const received = new Request(input, init);
    if (received.url === env.WAREHOUSE_URL) {
      warehouse.orders.push(await received.json());
      return new Response(null, { status: warehouse.status });
    }
    if (received.url !== env.MAIL_URL) return partners.suppliers.answer(received);
    if (mailer.status !== 200) return new Response("down", { status: mailer.status });
    const messages = await received.json<(typeof mailer.batches)[number]>();
    mailer.batches.push(messages);
    return Response.json({ rejected: messages.filter(({ to }) => to.startsWith("nobody@")).map(({ key }) => key) });
  });
  return partners;
}
