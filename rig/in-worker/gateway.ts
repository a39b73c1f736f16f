// The rig's main module. It takes commands, and invokes the Worker under test with the variables and faults of each.
import { wasmBytes } from "./memories.ts";
import "./region.ts";
import { LimitedObject, within } from "./enforcement.ts";
import * as program from "./index.js";
import { FaultInjector } from "./fault-injector.ts";
import type { Plan } from "./fault-plan.ts";
import { allRefusals, Limits } from "./limits.ts";
import { type ObjectState, objectUsage, placements } from "./objects.ts";
import { type Binding, wrapDatabases } from "./wrapped-d1.ts";

type Env = Record<string, unknown>;
export type Statement = [sql: string, ...params: unknown[]];

export interface Invocation {
  vars?: Env;
  plan?: Plan;
}

/** The injector of each invocation in flight, and of each `MeteredRunner`. */
const inFlight = new Set<FaultInjector>();
const ofRunners: FaultInjector[] = [];

const commands = {
  /** It is no invocation, so a stall or a kill passes it by. */
  async batch(env: Env, { database, statements, plan }: { database: string; statements: Statement[]; plan?: Plan }) {
    const injector = new FaultInjector(plan);
    const db = wrapDatabases(env, injector)[database] as Binding;
    try {
      const results = await db.batch(statements.map(([sql, ...params]) => db.prepare(sql).bind(...params)));
      return { ...injector.usage, results, error: undefined };
    } catch (error) {
      return { ...injector.usage, results: [], error: (error as Error).message };
    }
  },

  tick: (env: Env, invocation: Invocation) =>
    invoke(env, invocation, async (worker, ...envAndContext) => {
      await worker.scheduled({ cron: "* * * * *", scheduledTime: Date.now(), noRetry() {} }, ...envAndContext);
      return {};
    }),

  request: (env: Env, { path, init, ...invocation }: Invocation & { path: string; init: RequestInit }) =>
    invoke(env, invocation, async (worker, ...envAndContext) => {
      const response = await worker.fetch(new Request(`http://localhost${path}`, init), ...envAndContext);
      return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
    }),

  stall: () => inFlight.forEach((injector) => injector.stall()),
  resume: () => inFlight.forEach((injector) => injector.resume()),
  kill: () => inFlight.forEach((injector) => injector.kill()),
  stalledCalls: () => [...inFlight].reduce((sum, injector) => sum + injector.stalledCalls, 0),
  objects: () => ({ ...objectUsage, placements: [...placements.values()] }),
  rowsOfRunners: () => ({
    read: ofRunners.reduce((rows, { usage }) => rows + usage.rowsRead, 0),
    written: ofRunners.reduce((rows, { usage }) => rows + usage.rowsWritten, 0),
  }),
  refusals: () => [...allRefusals],
  wasmBytes,
};
export type Commands = typeof commands;

/** Resolves once the invocation's `waitUntil` work is done too. */
async function invoke<Reply extends object>(
  bindings: Env,
  { vars, plan }: Invocation,
  handle: (worker: program.Handlers, env: Env, context: object) => Promise<Reply>,
) {
  const injector = new FaultInjector(plan);
  const env = { ...wrapDatabases(bindings, injector), ...vars };
  const limits = new Limits(env);
  const background: unknown[] = [];
  const context = { waitUntil: (promise: unknown) => void background.push(promise), passThroughOnException() {} };
  const work = async () => {
    const Worker = program.default;
    const reply = await handle(typeof Worker === "function" ? new Worker(context, env) : Worker, env, context);
    while (background.length > 0) await background.shift();
    return reply;
  };

  inFlight.add(injector);
  const outcome = await Promise.race([within(limits, work).catch((error) => ({ error: String(error) })), injector.death]);
  inFlight.delete(injector);
  await injector.commitLateCalls();
  return { ...injector.usage, ...limits.usage, ...(outcome as Partial<Reply> & { error?: string }) };
}

// Its other classes, if it has any.
export * from "./index.js";

/** Its runner class, under the limits. */
export class D1qRunner extends LimitedObject {
  constructor(state: ObjectState, env: Env) {
    super(program.D1qRunner, state, env);
  }
}

/** That class, with its calls counted, and delayed by the variable `LATENCY_MS`. */
export class MeteredRunner extends D1qRunner {
  constructor(state: ObjectState, env: Env) {
    const injector = new FaultInjector({ latencyMs: Number(env.LATENCY_MS) });
    ofRunners.push(injector);
    super(state, wrapDatabases(env, injector));
  }
}

/** A Durable Object class that is not d1q's. */
export class Stranger {
  fetch() {
    return new Response("hello");
  }
}

export default {
  async fetch(request: Request, env: Env) {
    const { command, options } = (await request.json()) as { command: keyof Commands; options: never };
    return Response.json((await commands[command](env, options)) ?? null);
  },
};
