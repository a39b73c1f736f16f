import { RunnersRig } from "../../d1/runners-rig.ts";
import { percentile, type Row } from "../../figures.ts";
import { receiving, webhookPayload, webhooksAt } from "../../webhooks.ts";

const JOBS = 200;

/** From `run_at` to a webhook's arrival, after one wake and no tick. */
export async function lateness(): Promise<Row[]> {
  const lateMs = await receiving(JOBS, () => 0, (receiver) =>
    RunnersRig.use({}, async (rig) => {
      const first = Date.now() + 10_000;
      const dueAt = (n: number) => first + n * 233;
      const rows = Array.from({ length: JOBS }, (_, n) => `('http', ${webhookPayload(receiver.url(), n)}, ${dueAt(n)})`);
      await rig.write(`INSERT INTO d1q_jobs (kind, payload, run_at) VALUES ${rows.join(", ")}`);
      await rig.wake();
      await rig.finish();
      return webhooksAt(receiver).map(({ n, at }) => at - dueAt(n));
    }),
  );
  return [["From due to started, 99th percentile", `${percentile(lateMs, 99)} ms`]];
}
