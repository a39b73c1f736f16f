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
