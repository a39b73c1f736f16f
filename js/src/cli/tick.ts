import { get, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { EVERY_MINUTE } from "./cron.ts";
import { Failure } from "./failure.ts";

/** Unlike /__scheduled, these say when a tick throws. The second is from before Miniflare 5. */
const ROUTES = ["/cdn-cgi/local/scheduled", "/cdn-cgi/handler/scheduled"];

/** Fires the cron trigger of the `wrangler dev` on this port, and waits for the tick to end. */
export async function tick(port: number): Promise<void> {
  for (const route of ROUTES) {
    const { status, body } = await request(port, `${route}?cron=${encodeURIComponent(EVERY_MINUTE)}`);
    if (status === 200 && body === "ok") return console.log(`${new Date().toLocaleTimeString()} tick ok`);
    if (status === 500) throw new Failure(`the tick failed (${body.split("\n")[0]}). The output of wrangler dev has the cause`);
  }
  throw new Failure(`the server on port ${port} does not answer as wrangler dev does`);
}

/** Outlives failures, since `wrangler dev` restarts on each edit. */
export async function tickForever(port: number, pauseMs: number): Promise<never> {
  for (;;) {
    await tick(port).catch((error: Error) => console.error(`d1q: ${error.message}`));
    await sleep(pauseMs);
  }
}

/** Not `fetch`, which gives up after five minutes, when a tick may take fifteen. */
async function request(port: number, path: string): Promise<{ status?: number; body: string }> {
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get({ host: "localhost", port, path, agent: false }, resolve).on("error", reject);
    });
    return { status: response.statusCode, body: await text(response) };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Failure(`no answer on port ${port} (${code ?? message}). Start wrangler dev or vite dev, or give its --port`);
  }
}
