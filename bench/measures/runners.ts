import { createHash } from "node:crypto";
import { watchHeap } from "../../rig/heap.ts";
import { insertJobs, sleeping } from "../../rig/jobs.ts";
import type { Receiver } from "../../rig/receiver.ts";
import type { RigOptions } from "../../rig/rig.ts";
import { columnsOf } from "../d1/jobs.ts";
import { RunnersRig } from "../d1/runners-rig.ts";
import { figure, printTable } from "../figures.ts";
import { DELAY_MS } from "../subject.ts";
import { checkWebhooks, startReceiver, type Webhook, webhooksAt } from "../webhooks.ts";

const HUNDRED_RUNNERS = { vars: { D1Q_MAX_RUNS: "100" } };
const MOST_RUNS_AT_ONCE = `SELECT max((
  SELECT count(*) FROM d1q_runs WHERE started_at <= run.started_at AND ended_at > run.started_at)) FROM d1q_runs AS run`;

export async function reportRunners(): Promise<void> {
  // These three mostly wait, so they can share the machine.
  const [cron, documentsSeconds, lateMs] = await Promise.all([webhooks(50, { runners: undefined }), documents(), lateness()]);
  const runners = await webhooks(5000, HUNDRED_RUNNERS);
  const held = await memory();
  const rates = `${figure(runners.rate)} a second with ${runners.mostOpen} at once, against ${figure(cron.rate)}`;
  printTable(
    ["Runners", "Measured"],
    [
      ["5,000 webhooks of 2 s, against cron alone", `${figure(runners.rate / cron.rate)} times: ${rates}`],
      ["50 documents, four calls of 10 to 40 s each", `${figure(documentsSeconds)} s, no call repeated`],
      ["Rows written for each of those webhooks", figure(runners.rows)],
      ["From due to started, 99th percentile", `${lateMs} ms`],
      [`${held.runners} runners at once in one isolate, 1 MB payloads`, `${figure(held.wasmMb)} MB of wasm and ${figure(held.jsMb)} MB of JS`],
    ],
  );
}

/** Fails unless `work` leads to `calls` webhooks, once each. */
async function receiving<T>(calls: number, delayMs: (webhook: Webhook) => number, work: (receiver: Receiver) => Promise<T>) {
  const receiver = await startReceiver(delayMs);
  try {
    const figures = await work(receiver);
    checkWebhooks("webhooks", receiver, calls);
    return figures;
  } finally {
    receiver.stop();
  }
}

/** One tick, timed until the last result is written. */
function webhooks(jobs: number, options: RigOptions) {
  return receiving(jobs, () => 2000, (receiver) =>
    RunnersRig.use(options, async (rig) => {
      const enqueue = await rig.write(insertJobs(jobs, columnsOf("webhook", receiver.url())));
      const started = Date.now();
      const tick = await rig.timedTick();
      const seconds = ((await rig.finish()) - started) / 1000;
      const rows = enqueue.written + tick.written + (await rig.send("rowsWrittenByRunners"));
      return { rate: jobs / seconds, rows: rows / jobs, mostOpen: receiver.mostOpen };
    }),
  );
}

/** Each document is one request, which enqueues a job for each call and wakes the queue. */
function documents(): Promise<number> {
  const callMs = ({ n }: Webhook) => 10_000 + (createHash("sha256").update(`call ${n}`).digest().readUInt32BE() % 30_001);
  return receiving(200, callMs, (receiver) =>
    RunnersRig.use({}, async (rig) => {
      const started = Date.now();
      for (let document = 0; document < 50; document++) {
        const calls = [0, 1, 2, 3].map((call) => `('http', ${payload(receiver.url(), document * 4 + call)}, 60000)`);
        await rig.write(`INSERT INTO d1q_jobs (kind, payload, timeout_ms) VALUES ${calls.join(", ")}`, DELAY_MS);
        await rig.wake();
      }
      return ((await rig.finish()) - started) / 1000;
    }),
  );
}

/** The 99th percentile from `run_at` to a webhook's arrival, after one wake and no tick. */
function lateness(): Promise<number> {
  const jobs = 200;
  return receiving(jobs, () => 0, (receiver) =>
    RunnersRig.use({}, async (rig) => {
      const first = Date.now() + 10_000;
      const dueAt = (n: number) => first + n * 233;
      const rows = Array.from({ length: jobs }, (_, n) => `('http', ${payload(receiver.url(), n)}, ${dueAt(n)})`);
      await rig.write(`INSERT INTO d1q_jobs (kind, payload, run_at) VALUES ${rows.join(", ")}`);
      await rig.wake();
      await rig.finish();
      return webhooksAt(receiver).map(({ n, at }) => at - dueAt(n)).sort((a, b) => a - b)[Math.ceil(jobs * 0.99) - 1];
    }),
  );
}

/** Small slow jobs call in all the runners, which then all reach for the large ones. */
function memory() {
  return RunnersRig.use({ ...HUNDRED_RUNNERS, measuresMemory: true }, async (rig) => {
    await rig.write(insertJobs(500, sleeping(6000)));
    for (let slice = 0; slice < 20; slice++) await rig.write(insertJobs(10, sleeping(500, 999_980)));
    const heap = await watchHeap(rig);
    await rig.timedTick();
    await rig.finish();
    const jsMb = (await heap.stop()) / 1e6;
    return { jsMb, wasmMb: (await rig.send("wasmBytes")) / 1e6, runners: await rig.db.value(MOST_RUNS_AT_ONCE) };
  });
}

function payload(url: string, n: number): string {
  return `'${JSON.stringify({ url, body: { n } })}'`;
}
