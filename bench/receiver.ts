import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { WEBHOOK_MS } from "./workloads.ts";

export interface Webhook {
  n: number;
  sent?: number;
}

/** A loopback server that takes `WEBHOOK_MS` to answer, and notes what it gets. */
export async function startReceiver() {
  const received: (Webhook & { at: number })[] = [];
  let [open, mostOpen] = [0, 0];
  const server = createServer(async (request, response) => {
    const at = Date.now();
    mostOpen = Math.max(mostOpen, ++open);
    received.push({ ...((await json(request)) as Webhook), at });
    await sleep(WEBHOOK_MS);
    open--;
    response.end("ok");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    received,
    mostOpen: () => mostOpen,
    stop: () => server.close().closeAllConnections(),
  };
}
