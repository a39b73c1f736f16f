// A statement does nothing until it is run, so to await one is always a mistake.
import { defineQueue, expectChanges, job, sql, type Sql } from "d1q";
import { createClient } from "d1q/client";
import { forDrizzle } from "d1q/drizzle";

declare const env: { DB: D1Database };
declare const db: { $client: D1Database };

const queue = defineQueue<typeof env>()({ jobs: { ping: job({ backoff: { delay: "1m", factor: 1, max: "1h" }, run: () => {} }) } });
const key = { key: "k" };

await queue.enqueue(env, "ping", {}).run();
await env.DB.batch([queue.cancel(env, key), ...queue.enqueueMany(env, [{ kind: "ping" }])]);
await env.DB.batch(queue.enqueueMany(env, [{ kind: "ping" }]));
await forDrizzle(queue).enqueue(db, "ping", {});
[queue.enqueue(env, "ping", {})].push(env.DB.prepare("SELECT 1"));
queue.enqueueMany(env, [{ kind: "ping" }]).push(env.DB.prepare("SELECT 1"));
[sql`SELECT 1`].push({ sql: "SELECT 2", params: [] });
export const prepared = async () => queue.enqueue(env, "ping", {}) as D1PreparedStatement;
export const effect = async () => sql`DELETE FROM users` as Sql;

// @ts-expect-error it is not run
await queue.enqueue(env, "ping", {});
// @ts-expect-error it is not run
await createClient<typeof queue>().enqueue(env, "ping", {});
// @ts-expect-error it is not run
await queue.enqueueMany(env, [{ kind: "ping" }]);
// @ts-expect-error it is not run
await forDrizzle(queue).enqueueMany(db, [{ kind: "ping" }]);
// @ts-expect-error it is not run
await queue.cancel(env, key);
// @ts-expect-error it is not run
await queue.retry(env, key);
// @ts-expect-error it is not run
await queue.sendEvent(env, key, "paid");
// @ts-expect-error it is not run
await queue.setQueue(env, "default", { paused: true });
// @ts-expect-error it is not run
await queue.setSchedule(env, "daily", { kind: "ping", cron: "@daily" });
// @ts-expect-error it is not run
await queue.removeSchedule(env, "daily");
// @ts-expect-error it is not run
await queue.sql.cancel(key);
// @ts-expect-error it is not run
await sql`DELETE FROM users`;
// @ts-expect-error it is not run
await expectChanges(1, sql`DELETE FROM users`);
// @ts-expect-error nor is one that an async function returns
export const forgetful = async () => queue.enqueue(env, "ping", {});
// @ts-expect-error a backoff needs its delay
job({ backoff: { factor: 1 }, run: () => {} });
