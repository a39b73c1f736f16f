// Measures the CPU of Free ticks, cold and warm, beside plain JavaScript that makes the same calls. Linux only.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { type Batch, startWorker } from "./free-cpu/worker.ts";
import { migrations } from "./scale/measure.ts";
import { buildWorker, STANDALONE_WORKER } from "./toolchain/build-worker.ts";

const COLD_STARTS = 5;
const WARM_TICKS = 6;
const BACKLOG = 60;

const receiver = createServer((request, response) => {
  sent.fetches++;
  request.resume().on("end", () => response.end("ok"));
});
await once(receiver.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
const sent = { calls: 0, fetches: 0 };

type Job = [kind: string, payload: object];
const insertOf = (bytes: number): Job => [
  "sql",
  { statements: [{ sql: "INSERT INTO effects VALUES (length(?))", params: ["x".repeat(bytes)] }] },
];
const webhookOf = (bytes: number): Job => ["http", { url, sign: "X", body: { text: "x".repeat(bytes) } }];

const TICKS: Record<string, Job | undefined> = {
  idle: undefined,
  "full of `sql` jobs": insertOf(1),
  "full of 10 KB `sql` jobs": insertOf(10_000),
  "one 900 KB `sql` job": insertOf(900_000),
  "full of signed webhooks": webhookOf(500),
  "full of 20 KB signed webhooks": webhookOf(20_000),
};

await buildWorker(STANDALONE_WORKER);
const options = { host: "127.0.0.1", cf: false, modules: true, script: "export default {}", d1Databases: ["DB"] };
const database = new Miniflare(convertV4MiniflareOptions(options));
const db = await database.getD1Database("DB");
for (const sql of [...migrations(), "CREATE TABLE effects (n)"]) await db.prepare(sql).run();
const batch: Batch = (statements) => {
  sent.calls++;
  return db.batch(statements.map(({ sql, params }) => db.prepare(sql).bind(...params)));
};

async function fill(job: Job | undefined): Promise<void> {
  await db.prepare("DELETE FROM d1q_jobs").run();
  const insert = "INSERT INTO d1q_jobs (kind, payload) SELECT ?, ? FROM json_each(?)";
  if (job) await db.prepare(insert).bind(job[0], JSON.stringify(job[1]), JSON.stringify(Array(BACKLOG))).run();
  Object.assign(sent, { calls: 0, fetches: 0 });
}

const median = (samples: number[]) => samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? NaN;

console.log("| A Free tick | Jobs | D1 calls | Cold, ms | Warm, ms | Its calls and fetches alone, ms |");
console.log("| --- | --- | --- | --- | --- | --- |");
for (const [name, job] of Object.entries(TICKS)) {
  const [cold, warm, plain, nothing]: [number[], number[], number[], number[]] = [[], [], [], []];
  let calls = 0;
  for (let start = 0; start < COLD_STARTS; start++) {
    const worker = await startWorker(batch);
    // Warms workerd's own HTTP code, and none of ours.
    for (let n = 0; n < 3; n++) await worker.cpuMs(`/?calls=2&fetches=2&url=${url}`);
    for (let tick = 0; tick <= WARM_TICKS; tick++) {
      await fill(job);
      (tick === 0 ? cold : warm).push(await worker.cpuMs("/tick"));
      calls = sent.calls;
      plain.push(await worker.cpuMs(`/?calls=${calls}&fetches=${sent.fetches}&url=${url}`));
      nothing.push(await worker.cpuMs("/"));
    }
    await worker.stop();
  }
  const jobs = await db.prepare("SELECT count(*) AS jobs FROM d1q_jobs WHERE state = 'succeeded'").first("jobs");
  const times = [cold, warm, plain].map((samples) => (median(samples) - median(nothing)).toFixed(1));
  console.log(`| ${[name, jobs, calls, ...times].join(" | ")} |`);
}
await database.dispose();
receiver.close();
