import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../rig/until.ts";
import { announce } from "../../scripts/bootstrap/shell.js";
import { figure, median, printTable } from "../figures.ts";
import { DELAY_MS, POLL_MS, type Subject } from "../subject.ts";
import { checkWebhooks, startReceiver, webhooksAt } from "../webhooks.ts";

const SAMPLES = 9;
/** Long enough for the last job to settle and the queue to go idle. */
const REST_MS = 200;

/** From just before the enqueue call to the webhook's arrival. */
export async function reportStart(subjects: Subject[]): Promise<void> {
  announce("timing enqueue to start");
  const table = [];
  for (const { name, waits } of subjects) {
    for (const [way, wait] of Object.entries(waits)) {
      const receiver = await startReceiver();
      const queue = await wait(receiver.url());
      for (let n = 0; n < SAMPLES; n++) {
        // The enqueues fall evenly over a polling interval.
        await sleep(REST_MS + (POLL_MS * n) / SAMPLES);
        await queue.enqueue(n);
        await until(`${name} to start a job`, () => receiver.requests.length > n);
      }
      const calls = queue.callsBeforeStart?.();
      await queue.stop();
      receiver.stop();
      checkWebhooks(`${name}'s webhooks`, receiver, SAMPLES);
      const delays = webhooksAt(receiver).map(({ at, sent = NaN }) => at - sent);
      const ms = median(delays);
      table.push([`${name}, ${way}`, figure(ms), figure(Math.max(...delays)), (ms / DELAY_MS).toFixed(1), figure(calls)]);
    }
  }
  printTable(["Enqueue to start", "Median, ms", "Slowest, ms", `Median ÷ ${DELAY_MS} ms`, "Round trips, counted"], table);
}
