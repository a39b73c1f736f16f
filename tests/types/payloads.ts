// Run by tsc alone. Each @ts-expect-error fails if its line compiles.
import { type Alert, continueFrom, defineQueue, done, fail, job, type JobContext, sql, webhook } from "d1q";
import { forDrizzle } from "d1q/drizzle";
import { runHandler } from "d1q/testing";
import { drizzle } from "drizzle-orm/d1";
import { z } from "zod";

interface Env {
  DB: D1Database;
  SECRET: string;
}

declare const env: Env;
const db = (env: Env) => env.DB;
const Welcome = z.object({ user: z.number(), plan: z.enum(["free", "paid"]).default("free"), tags: z.string().array().optional() });

export const queue = defineQueue<Env>()({
  db,
  jobs: {
    welcome: job({
      schema: Welcome,
      async run({ user, plan }, { env }) {
        plan satisfies "free" | "paid";
        env.SECRET satisfies string;
        // @ts-expect-error the payload is the schema's output
        user satisfies string;
        // @ts-expect-error the environment is the queue's
        void env.MISSING;
        if (user < 0) return fail("no such user");
        if (user === 0) return;
        return done({ enqueue: [{ kind: "welcome", payload: { user, plan: "paid", tags: ["a"] }, delay: "1h" }, { kind: "sweep" }] });
      },
    }),
    annotated: job({ run: ({ page }: { page: number }, { checkpoint = 0 }: JobContext<Env, number>) => continueFrom(checkpoint + page) }),
    sweep: job({ run: () => done({ effects: [sql`DELETE FROM sessions`] }) }),
    hook: webhook({ schema: z.object({ url: z.string() }), resolve: ({ url }, { env }) => ({ url, secrets: env.SECRET }) }),
    alert: job({ run: (alert: Alert) => done({ result: alert.text }) }),
  },
  builtins: ["sleep"],
  schedules: { nightly: { kind: "sweep", cron: "@daily" }, hello: { kind: "welcome", cron: "@daily", payload: { user: 1 } } },
  alerts: "alert",
});

export default { scheduled: queue.scheduled } satisfies ExportedHandler<Env>;

queue.enqueue(env, "welcome", { user: 1 }, { delay: "5m" });
queue.enqueue(env, "sleep", { ms: 1 });
// @ts-expect-error an unknown kind
queue.enqueue(env, "welcom", { user: 1 });
// @ts-expect-error a built-in kind that was not asked for
queue.enqueue(env, "http", { url: "" });
// @ts-expect-error a payload against a schema
queue.enqueue(env, "welcome", { user: "1" });
// @ts-expect-error a payload against an annotation
queue.enqueue(env, "annotated", {});
// @ts-expect-error a webhook's payload
queue.enqueue(env, "hook", { url: 1 });
// @ts-expect-error a misspelt option
queue.enqueue(env, "sweep", {}, { idempotency_key: "a" });
// @ts-expect-error another kind's payload
queue.enqueueMany(env, [{ kind: "welcome", payload: { page: 1 } }]);
// @ts-expect-error a missing payload
void queue.once(env, { id: "a", enqueue: [{ kind: "welcome" }] });
// @ts-expect-error a payload for Drizzle
forDrizzle(queue).enqueue(drizzle(env.DB), "welcome", {});
// @ts-expect-error a payload in a test
void runHandler(queue, "welcome", { user: "1" });
// @ts-expect-error a value that D1 cannot bind
void sql`SELECT ${new Date()}`;
// @ts-expect-error a result outside done()
job({ run: async () => ({ sent: true }) });
// @ts-expect-error an endpoint with no URL
webhook({ resolve: () => ({ secrets: "a" }) });

const written = await queue.once(env, { id: "a", result: { order: 7 } });
if (written.status === "applied") void (written.result.order satisfies number);

const welcome = job({ schema: Welcome, run() {} });
// @ts-expect-error a schedule's payload
defineQueue<Env>()({ db, jobs: { welcome }, schedules: { a: { kind: "welcome", cron: "@daily", payload: { user: "1" } } } });
// @ts-expect-error a schedule's kind
defineQueue<Env>()({ db, jobs: { welcome }, schedules: { a: { kind: "other", cron: "@daily" } } });
// @ts-expect-error a kind that cannot take an alert
defineQueue<Env>()({ db, jobs: { welcome }, alerts: "welcome" });
// @ts-expect-error a child's payload
defineQueue<Env>()({ db, jobs: { welcome, a: job({ run: async () => done({ enqueue: [{ kind: "welcome", payload: { user: "1" } }] }) }) } });
// @ts-expect-error a child's kind
defineQueue<Env>()({ db, jobs: { a: job({ run: (_, { attempt }) => continueFrom(attempt, { enqueue: [{ kind: "other" }] }) }) } });
// @ts-expect-error a handler that needs another environment
defineQueue<Env>()({ db, jobs: { a: job({ run: (_, { env }: JobContext<{ KV: KVNamespace }>) => void env.KV }) } });

const fanOut = job({ run: () => done({ enqueue: [1, 2].map((user) => ({ kind: "welcome", payload: { user } })) }) });
defineQueue<Env>()({ db, jobs: { welcome, fanOut } });
