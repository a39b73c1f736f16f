import { type Admin, admin, type AdminOptions } from "./admin.ts";
import type { Builtin } from "./builtins.ts";
import { type CheckChildren, define, type Definition, type OutputsOf, type PayloadsOf, type QueueOptions } from "./definition.ts";
import { type Background, relay } from "./engine/background.ts";
import { Host } from "./engine/host.ts";
import { runAsync } from "./engine/instance.ts";
import { add, result } from "./follow.ts";
import type { Report } from "./generated/model.ts";
import type { EnqueueOptions } from "./generated/options.ts";
import { type Duration, refuse, text } from "./input/rules.ts";
import type { AddedJob, RecordOf, TypedRef } from "./job-record.ts";
import type { Handler } from "./job.ts";
import type { Stored } from "./json-types.ts";
import type { Frozen } from "./new-job.ts";
import { lookUp, once, type Operation, type Receipt, type Written } from "./once.ts";
import { runnerClass, type RunnerClass } from "./runner.ts";
import { type Query, type Statements, statementsOf } from "./statements.ts";

/** None of the methods needs `this`, so each can be passed on by itself. */
export interface Queue<Env, Payloads, Outputs = unknown> extends Statements<Payloads, [env: Env], D1PreparedStatement> {
  /** The same statements as text and parameters: for a handler's effects, for `once`, or for another library. */
  sql: Statements<Payloads, [], Query>;
  /** Checks the payload against its schema and enqueues it now. It makes one job even if D1's reply is lost. */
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
  /** The Worker's cron handler. It rejects if the tick fails. */
  scheduled(controller: unknown, env: Env, ctx?: unknown): Promise<void>;
  /** Runs due jobs until there are none, or the time or the budget is spent. */
  tick(env: Env): Promise<Report>;
  /** Starts a brief run that outlives the response, so that new jobs need not wait for a tick. */
  wake(env: Env, ctx: Background): void;
  /** Commits statements at most once under an id, and finds out whether they did even if D1's reply is lost. */
  once<Result = unknown, Kind extends string = never>(
    env: Env,
    operation: Operation<Payloads, Result, Kind>,
  ): Promise<Written<Stored<Result>>>;
  /** The record of an operation. `undefined` means not applied so far: a copy may yet land. */
  lookUp<Result = unknown>(env: Env, id: string): Promise<Receipt<Stored<Result>> | undefined>;
  admin(options?: AdminOptions<Env>): Admin<Env>;
  /** The Durable Object class of this queue's runners: `export const D1qRunner = queue.runner()`. */
  runner(): RunnerClass<Env>;
  /** This queue in the one of `D1Q_DATABASES` that `key` belongs in. The choice is the same as Rust's `for_key`. */
  forKey(key: string): Queue<Env, Payloads, Outputs>;
  /** This queue in the one database whose binding is called `name`. */
  inDatabase(name: string): Queue<Env, Payloads, Outputs>;
  /** The database that `enqueue` and `once` write to. With several, choose one first. */
  database(env: Env): { name: string; db: D1Database };
}

const definitions = new WeakMap<object, Definition>();

/** `defineQueue<Env>()({ ... })`. It takes two calls so that `Env` can be given while the payloads are inferred. */
export function defineQueue<Env = Cloudflare.Env>(...misplaced: []) {
  if (misplaced.length > 0) throw new TypeError("d1q: the options go in a second call: defineQueue()({ db, jobs })");
  return <Jobs extends Record<string, Handler<Env>>, Builtins extends Builtin = never>(
    options: QueueOptions<Env, Jobs, Builtins> & { jobs: NoInfer<CheckChildren<Jobs, Builtins>> },
  ): Queue<Env, PayloadsOf<Jobs, Builtins>, OutputsOf<Jobs>> => queueOf(define(options));
}

function queueOf<Env, Payloads, Outputs>(definition: Definition): Queue<Env, Payloads, Outputs> {
  const connect = (env: Env) => new Host(definition, env);
  const queue: Queue<Env, Payloads, Outputs> = {
    ...statementsOf<Payloads, [Env], D1PreparedStatement>(definition, 1, (env) => {
      const host = connect(env);
      const db = host.ownDb ?? host.database().db;
      return ({ sql, params }) => db.prepare(sql).bind(...params);
    }),
    sql: statementsOf<Payloads, [], Query>(definition, 0, () => (query) => query),
    add: async (env, ...given) => add(connect(env), definition, given),
    get: async (env, job) => result(connect(env), job, { timeout: 0 }),
    result: async (env, job, options) => result(connect(env), job, options),
    scheduled: async (_controller, env) => void (await queue.tick(env)),
    tick: async (env) => JSON.parse(await runAsync((engine) => engine.tick(connect(env)))),
    wake(env, ctx) {
      const run = runAsync((engine) => {
        const background = relay(ctx);
        engine.wake(connect(env), background);
        return Promise.all(background.pending);
      });
      ctx.waitUntil(run);
    },
    once: async (env, operation) => once(connect(env), definition, operation),
    lookUp: async (env, id) => lookUp(connect(env), id),
    admin: (options) => admin(connect, options),
    runner: () => runnerClass(connect),
    forKey: (key) => queueOf({ ...definition, choice: { key: text(key, "key") } }),
    inDatabase: (name) => queueOf({ ...definition, choice: { name: text(name, "name") } }),
    database: (env) => connect(env).database(),
  };
  definitions.set(queue, definition);
  return queue;
}

/** For the package's other entry points. */
export function definitionOf(queue: object): Definition {
  return definitions.get(queue) ?? refuse("queue", "made by defineQueue", queue);
}
