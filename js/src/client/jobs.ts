// What a queue and a client have in common.
import type { EnqueueOptions } from "../generated/options.ts";
import { type Duration, text } from "../input/rules.ts";
import type { AddedJob, RecordOf, TypedRef } from "../job-record.ts";
import type { Frozen } from "../new-job.ts";
import type { Query, Unsent } from "../sql.ts";
import { add } from "./add.ts";
import { database } from "./databases.ts";
import { result } from "./follow.ts";
import { checkedJob, type Choice, type Producer } from "./producer.ts";
import { inForm, type Queries, queriesOf, type Statements } from "./statements.ts";

/** None of the methods needs `this`, so each can be passed on by itself. */
export interface Jobs<Env, Payloads, Outputs> extends Statements<Payloads, [env: Env], Unsent<D1PreparedStatement>> {
  /** The same statements as text and parameters: for a handler's effects, for `once`, or for another library. */
  sql: Statements<Payloads, [], Unsent<Query>>;
  /** Enqueues a job now. It makes one job even if D1's reply is lost. A queue first checks the payload against its schema. */
  add<Kind extends keyof Payloads>(
    env: Env,
    kind: Kind,
    payload: Frozen<Payloads[Kind]>,
    options?: EnqueueOptions,
  ): Promise<AddedJob<Kind>>;
  /** The job as it is now, or `undefined` if there is none. What `add` gave, or `{ kind, key }`, types its result. */
  get<Result = unknown, Progress = unknown, Kind extends PropertyKey = string>(
    env: Env,
    job: TypedRef<Kind, keyof Payloads>,
  ): Promise<RecordOf<Outputs, Kind, Result, Progress> | undefined>;
  /** As `get`, once the job has ended or `timeout` (30 s) has passed. It looks at most 20 times. */
  result<Result = unknown, Progress = unknown, Kind extends PropertyKey = string>(
    env: Env,
    job: TypedRef<Kind, keyof Payloads>,
    options?: { timeout?: Duration },
  ): Promise<RecordOf<Outputs, Kind, Result, Progress> | undefined>;
  /** The same in the one of `D1Q_DATABASES` that `key` belongs in. The choice is the same as Rust's `for_key`. */
  forKey(key: string): this;
  /** The same in the one database whose binding is called `name`. */
  inDatabase(name: string): this;
  /** The database that it writes to. With several, choose one first. */
  database(env: Env): { name: string; db: D1Database };
}

/** `narrowed` makes the queue or the client again, for one database. It has the `more` statements beside the usual. */
export function jobsOf<Env, Payloads, Outputs>(
  producer: Producer,
  narrowed: (choice: Choice) => Jobs<Env, Payloads, Outputs>,
  more: Queries = {},
): Jobs<Env, Payloads, Outputs> {
  const queries = { ...queriesOf(producer), ...more };
  return {
    ...inForm<Statements<Payloads, [Env], Unsent<D1PreparedStatement>>>(queries, 1, (env) => {
      const { db } = database(producer, env);
      return ({ sql, params }) => db.prepare(sql).bind(...params);
    }),
    sql: inForm(queries, 0, () => (query) => query),
    add: async (env, ...given) => add(producer, env, checkedJob(producer, "add", given)),
    get: async (env, job) => result(database(producer, env).db, job, { timeout: 0 }),
    result: async (env, job, options) => result(database(producer, env).db, job, options),
    forKey: (key) => narrowed({ key: text(key, "key") }),
    inDatabase: (name) => narrowed({ name: text(name, "name") }),
    database: (env) => database(producer, env),
  };
}
