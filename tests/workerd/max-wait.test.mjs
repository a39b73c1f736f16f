import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { bundle } from "./support/bundle.mjs";
import { ROOT, startWorker } from "./support/harness.mjs";

const contents = `
  import { batch, defineQueue, done, job } from "d1q";
  const down = () => Promise.reject(new Error("down"));
  const queue = defineQueue()({
    jobs: {
      log: batch({ size: 100, maxWait: "2s", run: (jobs) => done({ result: jobs.length }) }),
      wide: job({ async run({ url }) { for (let n = 0; n < 30; n++) await (await fetch(url)).text(); } }),
      kind: job({ backoff: { delay: "1h", factor: 1 }, run: down }),
      step: job({ run: (_, { step }) => step.do("a", { backoff: { delay: "3h", max: "1h" } }, down) }),
    },
  });
  export default {
    scheduled: queue.scheduled,
    async fetch(request, env, ctx) {
      await queue.add(env, "log", {});
      queue.wake(env, ctx);
      return new Response();
    },
  };`;
const buildDir = bundle("max-wait", { stdin: { contents, resolveDir: ROOT } });

test("with no runner and no tick, jobs that are woken one by one run in a batch for each period", async (t) => {
  const { worker, db } = await startWorker(t, { buildDir });
  const requests = [];
  for (let n = 0; n < 8; n++) {
    requests.push(worker.request("/"));
    await sleep(100);
  }
  await Promise.all(requests);

  const periods = await db.sql("SELECT due_at % 2000 AS offset, min(result + 0) = count(*) AS together FROM d1q_jobs GROUP BY due_at");
  for (const period of periods) assert.deepEqual(period, { offset: 0, together: 1 });
  assert.deepEqual(await db.states(), { succeeded: 8 });
});

test("the two runs of a wake share its fetches", async (t) => {
  const { worker, db, receiver } = await startWorker(t, { buildDir, vars: { D1Q_PLAN: "free", D1Q_CONCURRENCY: "1" } });
  for (let n = 0; n < 2; n++) await db.enqueue({ kind: "wide", payload: { url: receiver.url("/") } });

  const { refusals } = await worker.request("/");

  assert.deepEqual([refusals, await db.states()], [[], { pending: 1, succeeded: 2 }]);
});

test("a kind's backoff and a step's have a factor and a max", async (t) => {
  const { worker, db } = await startWorker(t, { buildDir });
  await db.enqueue({ kind: "kind", attempts: 5 });
  await db.enqueue({ kind: "step" });

  await worker.tick();

  const waits = await db.sql("SELECT (due_at - created_at) / 60000 AS minutes FROM d1q_jobs");
  assert.deepEqual(waits.map(({ minutes }) => minutes >= 45 && minutes <= 60), [true, true], JSON.stringify(waits));
});
