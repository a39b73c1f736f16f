// The entry point for Workers that add, read and control jobs, and run none. Nothing here may import the engine.
import { databaseNames } from "./client/databases.ts";
import { type Jobs, jobsOf } from "./client/jobs.ts";
import { metaReader, type Producer } from "./client/producer.ts";
import { Waker } from "./client/wake.ts";
import { type Background, background } from "./input/background.ts";
import { callback, fields, optional, recordOf, text } from "./input/rules.ts";
import { KIND_DEFAULTS, type KindDefaults, newJobOf } from "./new-job.ts";

export type { EventOptions, QueueChange, RetryOptions } from "./client/statements.ts";
export type { Added } from "./generated/model.ts";
export type { EnqueueOptions } from "./generated/options.ts";
export type { Duration } from "./input/rules.ts";
export type { AddedJob, JobRecord, JobRef } from "./job-record.ts";
export type { KindDefaults, NewJob } from "./new-job.ts";
export type { Query, Unsent } from "./sql.ts";

export interface Client<Env, Payloads, Outputs = unknown> extends Jobs<Env, Payloads, Outputs> {
  /** Asks the runners that are bound as `D1Q_RUNNERS` to look for jobs. It never runs one, and only logs it if they do not answer. */
  wake(env: Env, ctx: Background): void;
}

export interface ClientOptions<Env> {
  /** The database that holds the queue. Leave it out for the bindings in `D1Q_DATABASES`, or else `DB`. */
  db?: (env: Env) => D1Database;
  /** Called at each enqueue, for the `meta` of its jobs: a small JSON object, such as the current trace. */
  meta?: () => object | null | undefined;
}

/** What a client reads of a queue's type. */
interface Typed<Payloads = unknown, Defaults = unknown> {
  readonly types?: { payloads: Payloads; outputs: unknown; defaults: Defaults };
}

type TypesOf<Queue extends Typed> = NonNullable<Queue["types"]>;

/**
 * A type has no values at run time, so a client must be given the defaults that its queue's kinds declare. If an annotation
 * has hidden them, it must still say what they are.
 */
type Arguments<Env, Defaults> = unknown extends Defaults
  ? [options: ClientOptions<Env> & { defaults: Record<string, KindDefaults> }]
  : [keyof Defaults] extends [never]
    ? [options?: ClientOptions<Env> & { defaults?: Record<string, KindDefaults> }]
    : [options: ClientOptions<Env> & { defaults: Defaults }];

const clientOptions = fields({
  db: optional(callback<NonNullable<Producer["db"]>>),
  meta: optional(callback<() => unknown>),
  defaults: optional(recordOf(fields(KIND_DEFAULTS))),
});

/** `createClient<typeof queue>()`. Import the queue with `import type`, so that none of its code is bundled. */
export function createClient<Queue extends Typed = Typed<Record<string, object>, object>, Env = Cloudflare.Env>(
  ...[options]: Arguments<Env, TypesOf<Queue>["defaults"]>
): Client<Env, TypesOf<Queue>["payloads"], TypesOf<Queue>["outputs"]> {
  const { db, meta, defaults = {} } = clientOptions(options ?? {}, "createClient");
  // Like the `kind` column, this ignores case.
  const byKind = new Map(Object.entries(defaults).map(([kind, values]) => [kind.toLowerCase(), values]));
  const defaultsOf = (kind: string) => byKind.get(kind.toLowerCase());
  return clientOf({ db, newJob: newJobOf(text), defaultsOf, currentMeta: metaReader(meta, "createClient") }, new Map());
}

function clientOf<Env, Payloads, Outputs>(producer: Producer, wakers: Map<string, Waker>): Client<Env, Payloads, Outputs> {
  return {
    ...jobsOf<Env, Payloads, Outputs>(producer, (choice) => clientOf({ ...producer, choice }, wakers)),
    wake(env: Env, ctx: Background) {
      for (const name of databaseNames(producer, env)) {
        const waker = wakers.get(name) ?? new Waker(name);
        wakers.set(name, waker);
        background(ctx, "ctx").waitUntil(waker.wake(env as object));
      }
    },
  } as Client<Env, Payloads, Outputs>;
}
