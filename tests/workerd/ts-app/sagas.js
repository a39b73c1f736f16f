// Handlers as people write them, with the natural mistakes too. A job's kind names its case.
import { AsyncLocalStorage } from "node:async_hooks";
import { env as importedEnv, withEnv } from "cloudflare:workers";
import { NonRetryableError } from "cloudflare:workflows";
import { defineQueue, done, fail, job, sql } from "d1q";

const tenant = new AsyncLocalStorage();
const number = { "~standard": { validate: async (value) => (await scheduler.wait(5), typeof value === "number" ? { value: value * 2 } : { issues: [{ message: "not a number" }] }) } };

/** Each gets `visit`, which posts to the test's receiver, and gives the job's result. */
const cases = {
  context: async ({ step }) => [
    await step.do("retried", ({ attempt }) => (attempt === 1 ? Promise.reject(new Error("again")) : tenant.getStore())),
    await tenant.run("inner", () => step.do("inner", () => tenant.getStore())),
    await withEnv({ OWN: "own" }, () => step.do("env", () => importedEnv.OWN)),
  ],
  nested: ({ step }) => step.do("outer", () => new Promise((resolve) => setTimeout(() => resolve(Promise.try(() => step.sleep("inner", 1))), 5))),
  async statement({ step, env, payload }) {
    const values = {
      sql: sql`DELETE FROM d1q_jobs`,
      effects: { effects: [sql`DELETE FROM d1q_jobs`] },
      queue: [queue.sql.cancel({ id: 1 })],
      d1: { write: env.DB.prepare("DELETE FROM d1q_jobs") },
      result: done({ result: queue.cancel(env, { id: 1 }) }),
      data: { sql: "DELETE FROM d1q_jobs", params: [] },
    };
    return step.do("write", () => values[payload.which]).catch(() => "caught");
  },
  // The second branch begins its step long after the first has ended its own.
  apart: ({ step }) => Promise.all([10, 400].map(async (ms) => (await scheduler.wait(ms), step.do("invoice", () => ms)))),
  async overlapping({ step }) {
    const branches = [10, 100].map(async (ms) => (await scheduler.wait(ms), await step.do("invoice", () => scheduler.wait(400).then(() => ms))));
    return [await branches[0], await branches[1]];
  },
  async plainLoop({ step, env }) {
    const all = [];
    for (const n of [1, 2]) {
      const row = await env.DB.prepare("SELECT ? AS n").bind(n).first();
      all.push(await step.do("row", () => row.n), ...(await Promise.all([10, 20].map((more) => step.do("pair", () => row.n + more)))));
      await step.sleep("pause", 50);
    }
    return all;
  },
  mapped: ({ step }) => step.map("items", [400, 10], { key: String }, async (ms, step) => (await scheduler.wait(ms), step.do("invoice", () => ms))),
  async stoppable({ step, visit, payload }) {
    let isStopped = false;
    const turn = async () => step.do("turn", () => visit("/turn"));
    if (payload.how === "then") step.waitForEvent("stop").then(() => (isStopped = true));
    if (payload.how === "async") (async () => (await step.waitForEvent("stop"), (isStopped = true)))();
    const stop = payload.how === "race" && step.waitForEvent("stop");
    for (let n = 0; n < 12 && !isStopped; n++) {
      if (stop) isStopped = Boolean((await Promise.race([stop, step.do("turn", () => visit("/turn"))]))?.payload);
      else await turn();
    }
    return isStopped;
  },
  timer: ({ step }) => Promise.race([step.waitForEvent("abort"), scheduler.wait(1500).then(() => "timer")]),
  request: ({ step, visit }) => Promise.race([(async () => step.waitForEvent("abort"))(), visit("/slow")]),
  async cause({ step }) {
    const error = Object.assign(new TypeError("refused"), { status: 402, body: { code: "x" }, socket: new Map(), huge: "x".repeat(20_000) });
    const caught = [await step.do("thrown", { maxAttempts: 1 }, () => Promise.reject(error)).catch((it) => it), await step.do("failed", () => fail({ status: 404 })).catch((it) => it)];
    await step.sleep("replay", 1100);
    return caught.map(({ step, cause }) => [step, cause instanceof Error, { ...cause }]);
  },
  nonRetryable: ({ step, visit }) => step.do("once", async () => (await visit("/once"), Promise.reject(new NonRetryableError("no", "Renamed")))),
  async until({ step }) {
    const stored = await step.do("when", () => new Date(Date.now() + 100));
    for (const moment of [stored, Date.now(), Date.now() / 1000, " 2020-01-31t10:00+0100 ", "2020-01-31"]) await step.sleepUntil("until", moment);
    return Promise.all(["2020-02-31", "soon", NaN].map((moment) => Promise.try(() => step.sleepUntil("bad", moment)).catch((error) => /must be a Date/.test(error.message))));
  },
  schema: async ({ step }) => (await step.waitForEvent("answer", { schema: number })).payload,
  async slowLoser({ step, visit }) {
    const { winner } = await step.race("first", {
      async slow(step) {
        await step.do("hold", { undo: { kind: "undo" } }, async ({ signal }) => (await visit("/slow"), visit(`/stopped/${signal.aborted}`)));
        await step.do("more", () => visit("/more"));
      },
      clock: (step) => step.sleep("limit", 300),
    });
    await step.do("after", () => visit("/after"));
    return winner;
  },
  async unawaited({ step, visit }) {
    step.map("items", [1, 2, 3], { key: String, concurrency: 1 }, (n, step) => step.do("own", () => (n === 3 ? fail("three") : visit(`/${n}`))));
  },
  outer: ({ step }) => step.race("first", { person: async () => (await scheduler.wait(5), step.waitForEvent("ok")) }),
  outcome: ({ step }) => step.map("items", [1], { key: String }, () => fail("no")),
  undo: ({ visit, undoes }) => visit(`/undo/${undoes.step}/${undoes.job.id}`),
};

const kind = (run) =>
  job({
    async run(payload, context) {
      const visit = async (path) => (await fetch(context.meta.url + path, { method: "POST" })).text();
      return done({ result: await run({ ...context, payload, visit }) });
    },
  });

const queue = defineQueue()({
  around: ({ meta }, next) => tenant.run(meta.tenant, next),
  jobs: Object.fromEntries(Object.entries(cases).map(([name, run]) => [name, kind(run)])),
});

export default {
  scheduled: queue.scheduled,
  fetch: (_, env, ctx) => (tenant.run("waker", () => queue.wake(env, ctx)), new Response()),
};
