import { createHash } from "node:crypto";
import { RunnersRig } from "../../d1/runners-rig.ts";
import { figure, type Row } from "../../figures.ts";
import { DELAY_MS } from "../../subject.ts";
import { receiving, type Webhook, webhookPayload } from "../../webhooks.ts";

const callMs = ({ n }: Webhook) => 10_000 + (createHash("sha256").update(`call ${n}`).digest().readUInt32BE() % 30_001);

/** Each document is one request, which enqueues a job for each call and wakes the queue. */
export async function documents(): Promise<Row[]> {
  const seconds = await receiving(200, callMs, (receiver) =>
    RunnersRig.use({}, async (rig) => {
      const started = Date.now();
      for (let document = 0; document < 50; document++) {
        const calls = [0, 1, 2, 3].map((call) => `('http', ${webhookPayload(receiver.url(), document * 4 + call)}, 60000)`);
        await rig.write(`INSERT INTO d1q_jobs (kind, payload, timeout_ms) VALUES ${calls.join(", ")}`, DELAY_MS);
        await rig.wake();
      }
      return ((await rig.finish()) - started) / 1000;
    }),
  );
  return [["50 documents, four calls of 10 to 40 s each", `${figure(seconds)} s, no call repeated`]];
}
