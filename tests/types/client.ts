import { batch, defineQueue, done, type Handler, job, type Queue, webhook } from "d1q";
import { createClient } from "d1q/client";
import { forDrizzle } from "d1q/drizzle";
import { typeOf } from "./exact.ts";

declare const env: { DB: D1Database; JOBS: D1Database };
declare const ctx: ExecutionContext;
declare const db: { $client: D1Database };

const twice = job({ run: ({ n }: { n: number }) => done({ result: n * 2 }) });
export const plain = defineQueue<{ DB: D1Database; SECRET: string }>()({ jobs: { twice }, builtins: ["http"] });

const jobs = createClient<typeof plain>();
const record = await jobs.result(env, await jobs.forKey("k").add(env, "twice", { n: 1 }));
typeOf(record?.result).is<number | null | undefined>();
await env.DB.batch([jobs.enqueue(env, "http", { url: "" }), ...jobs.enqueueMany(env, [{ kind: "twice", payload: { n: 1 } }])]);
jobs.inDatabase("DB").wake(env, ctx);
forDrizzle(jobs).enqueue(db, "twice", { n: 1 });
createClient<typeof plain, typeof env>({ db: (env) => env.JOBS, meta: () => ({ trace: "t" }) });
createClient({ defaults: { any: { maxAttempts: 1 } } }).enqueue(env, "any", { at: "all" });

// @ts-expect-error the payload is wrong
jobs.enqueue(env, "twice", { n: "1" });
// @ts-expect-error the kind is misspelt
await jobs.add(env, "twise", { n: 1 });
// @ts-expect-error that needs the engine
jobs.setSchedule(env, "daily", { kind: "twice", payload: { n: 1 }, cron: "@daily" });
// @ts-expect-error and so does this
await jobs.once(env, { id: "op" });

const defaults = { charge: { maxAttempts: 1, queue: "money" }, log: { maxWait: "3s" }, hook: { priority: 2 } } as const;
export const declaring = defineQueue<object>()({
  jobs: {
    twice,
    charge: job({ maxAttempts: 1, queue: "money", timeout: "1m", run: () => {} }),
    log: batch({ ...defaults.log, size: 100, run: () => {} }),
    hook: webhook({ priority: 2, resolve: () => ({ url: "" }) }),
  },
});
createClient<typeof declaring>({ defaults });
// @ts-expect-error the kinds' defaults are missing
createClient<typeof declaring>();
// @ts-expect-error one kind's are missing
createClient<typeof declaring>({ defaults: { charge: defaults.charge, log: defaults.log } });
// @ts-expect-error one of a kind's is missing
createClient<typeof declaring>({ defaults: { ...defaults, charge: { queue: "money" } } });
// @ts-expect-error one has another value
createClient<typeof declaring>({ defaults: { ...defaults, charge: { maxAttempts: 2, queue: "money" } } });
// @ts-expect-error a kind's options are still checked for spelling
job({ maxAttempt: 1, run: () => {} });
// @ts-expect-error only a batch waits for others
job({ maxWait: "3s", run: () => {} });

const hidden: Handler<object, object, never> = job({ maxAttempts: 1, run: () => {} });
export const annotated = defineQueue<object>()({ jobs: { twice, hidden } });
createClient<typeof annotated>({ defaults: { hidden: { maxAttempts: 1 } } });
createClient<Queue<object, { any: object }>>({ defaults: {} });
// @ts-expect-error an annotation hides a kind's defaults, so they must be stated
createClient<typeof annotated>();
// @ts-expect-error and so does one on the queue
createClient<Queue<object, { any: object }>>();
