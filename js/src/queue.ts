import { type Admin, admin, type AdminOptions } from "./admin.ts";
import type { Builtin } from "./builtins.ts";
import { type Jobs as JobsOfQueue, jobsOf } from "./client/jobs.ts";
import { add, type QueueStatements, setSchedule } from "./control.ts";
import { type CheckChildren, type DefaultsOf, define, type Definition, type OutputsOf, type PayloadsOf, type QueueOptions } from "./definition.ts";
import { relay } from "./engine/background.ts";
import { Host } from "./engine/host.ts";
import { runAsync } from "./engine/instance.ts";
import type { Report } from "./generated/model.ts";
import type { Background } from "./input/background.ts";
import { refuse } from "./input/rules.ts";
import type { Handler } from "./job.ts";
import type { Stored } from "./json-types.ts";
import { lookUp, once, type Operation, type Receipt, type Written } from "./once.ts";
import { runnerClass, type RunnerClass } from "./runner.ts";
import type { Query, Unsent } from "./sql.ts";

/** None of the methods needs `this`, so each can be passed on by itself. */
export interface Queue<Env, Payloads, Outputs = unknown, Defaults = unknown>
  extends JobsOfQueue<Env, Payloads, Outputs>,
    QueueStatements<Payloads, [env: Env], Unsent<D1PreparedStatement>> {
  /** Only types, for `createClient`. */
  readonly types?: { payloads: Payloads; outputs: Outputs; defaults: Defaults };
  sql: QueueStatements<Payloads, [], Unsent<Query>>;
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
}

const definitions = new WeakMap<object, Definition>();

/** `defineQueue<Env>()({ ... })`. It takes two calls so that `Env` can be given while the payloads are inferred. */
export function defineQueue<Env = Cloudflare.Env>(...misplaced: []) {
  if (misplaced.length > 0) throw new TypeError("d1q: the options go in a second call: defineQueue()({ db, jobs })");
  return <Jobs extends Record<string, Handler<Env>>, Builtins extends Builtin = never>(
    options: QueueOptions<Env, Jobs, Builtins> & { jobs: NoInfer<CheckChildren<Jobs, Builtins>> },
  ): Queue<Env, PayloadsOf<Jobs, Builtins>, OutputsOf<Jobs>, DefaultsOf<Jobs>> => queueOf(define(options));
}

function queueOf<Env, Payloads, Outputs, Defaults>(definition: Definition): Queue<Env, Payloads, Outputs, Defaults> {
  type Made = Queue<Env, Payloads, Outputs, Defaults>;
  const connect = (env: Env) => new Host(definition, env);
  const jobs = jobsOf<Env, Payloads, Outputs>(definition, (choice) => queueOf({ ...definition, choice }), {
    setSchedule: (name, schedule) => setSchedule(definition, name, schedule),
  });
  const queue: Made = {
    ...(jobs as Pick<Made, keyof typeof jobs | "setSchedule">),
    add: (env, ...given) => add(definition, env, given),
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
  };
  definitions.set(queue, definition);
  return queue;
}

/** For the package's other entry points. */
export function definitionOf(queue: object): Definition {
  return definitions.get(queue) ?? refuse("queue", "made by defineQueue", queue);
}
