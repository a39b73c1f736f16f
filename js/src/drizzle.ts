import type { Client } from "./client.ts";
import { inForm, type Queries, type Statements } from "./client/statements.ts";
import type { QueueStatements } from "./control.ts";
import { refuse } from "./input/rules.ts";
import type { Queue } from "./queue.ts";
import type { Query } from "./sql.ts";

/** What `drizzle(env.DB)` gives. */
export interface DrizzleDatabase {
  $client: Pick<D1Database, "prepare">;
}

/** Goes in Drizzle's `db.batch`. Like Drizzle's own queries, it also runs when it is awaited. */
export interface DrizzleQuery extends PromiseLike<D1Result> {
  readonly _: { readonly dialect: "sqlite"; readonly result: D1Result };
  toSQL(): Query;
}

export type DrizzleQueue<Payloads> = QueueStatements<Payloads, [db: DrizzleDatabase], DrizzleQuery>;
export type DrizzleClient<Payloads> = Statements<Payloads, [db: DrizzleDatabase], DrizzleQuery>;

/** The statements of a queue or a client for Drizzle's `db.batch`, which does not accept D1 statements. */
export function forDrizzle<Env, Payloads>(queue: Queue<Env, Payloads>): DrizzleQueue<Payloads>;
export function forDrizzle<Env, Payloads>(client: Client<Env, Payloads>): DrizzleClient<Payloads>;
export function forDrizzle(queue: { sql: object }): object {
  const queries = queue?.sql as Queries | undefined;
  if (typeof queries?.enqueue !== "function") refuse("queue", "made by defineQueue or createClient", queue);
  return inForm(queries, 1, (db) => (query) => batchItem(db as DrizzleDatabase, query));
}

/** Drizzle's own `db.run(sql)` cannot serve: in a batch it throws if it has parameters, for want of a `stmt`. */
function batchItem(db: DrizzleDatabase, query: Query): DrizzleQuery {
  if (typeof db?.$client?.prepare !== "function") refuse("db", "what drizzle(env.DB) gives", db);
  const stmt = db.$client.prepare(query.sql);
  const item: Omit<DrizzleQuery, "_"> & { _prepare(): unknown } = {
    // All that `batch` in drizzle-orm/d1/session.js asks of a query.
    _prepare: () => ({ stmt, getQuery: () => query, mapResult: (result: D1Result) => result }),
    toSQL: () => query,
    then: (resolve, reject) =>
      stmt
        .bind(...query.params)
        .run()
        .then(resolve, reject),
  };
  return item as typeof item & DrizzleQuery;
}
