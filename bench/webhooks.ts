import { setTimeout as sleep } from "node:timers/promises";
import { Receiver } from "../rig/receiver.ts";
import { checkOnceEach } from "./checks.ts";
import { WEBHOOK_MS } from "./workloads.ts";

export interface Webhook {
  n: number;
  sent?: number;
}

/** It takes `delayMs` to answer. */
export function startReceiver(delayMs: (webhook: Webhook) => number = () => WEBHOOK_MS): Promise<Receiver> {
  return Receiver.start(({ body = "" }) => sleep(delayMs(JSON.parse(body)), {}));
}

/** Each with the time of its arrival. */
export function webhooksAt(receiver: Receiver): (Webhook & { at: number })[] {
  return receiver.requests.map(({ body = "", at }) => ({ ...JSON.parse(body), at }));
}

export function checkWebhooks(what: string, receiver: Receiver, count: number): void {
  checkOnceEach(what, webhooksAt(receiver).map(({ n }) => n), count);
}

/** Fails unless `work` leads to `calls` webhooks, once each. */
export async function receiving<T>(calls: number, delayMs: (webhook: Webhook) => number, work: (receiver: Receiver) => Promise<T>) {
  const receiver = await startReceiver(delayMs);
  try {
    const figures = await work(receiver);
    checkWebhooks("webhooks", receiver, calls);
    return figures;
  } finally {
    receiver.stop();
  }
}

/** The SQL for the payload of an `http` job that sends webhook `n`. */
export function webhookPayload(url: string, n: number): string {
  return `'${JSON.stringify({ url, body: { n } })}'`;
}
