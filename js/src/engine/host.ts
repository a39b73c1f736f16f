import { Attempt } from "../attempt.ts";
import type { Definition } from "../definition.ts";
import { refuse } from "../input/rules.ts";
import type { Handler } from "../job.ts";
import { type RunScope, Scope } from "../meter/scope.ts";
import { type Setting, workOnBatch, workOnJob } from "../work.ts";
import { readBatchFacts, readFacts } from "./facts.ts";
import { callersAccount, engine, newRunScope } from "./instance.ts";
import { thrownLog } from "./thrown-log.ts";

/** Which of several databases: the one that a key belongs in, or the one of a name. */
export interface Choice {
  readonly key?: string;
  readonly name?: string;
}

/** A queue's definition with one invocation's environment, as the engine sees it. */
export class Host {
  readonly env: object;
  /** What the definition's `db` gave. Without one, the engine finds the bindings by name. */
  readonly ownDb: D1Database | undefined;
  readonly key: string | undefined;
  readonly name: string | undefined;
  readonly identity: string;
  readonly declaration: string;
  readonly #definition: Definition;
  #setting: Setting | undefined;
  #run: RunScope | undefined;

  constructor(definition: Definition, env: unknown) {
    if (typeof env !== "object" || env === null) refuse("env", "the Worker's environment", env);
    this.env = env;
    if (definition.db) {
      // Nothing would run the jobs of the databases that it names.
      if (this.variable("D1Q_DATABASES")?.trim()) throw new TypeError("d1q: with D1Q_DATABASES, leave out defineQueue.db");
      this.ownDb = definition.db(env);
      if (typeof this.ownDb?.batch !== "function") refuse("db(env)", "a D1 binding", this.ownDb);
    }
    this.key = definition.choice?.key;
    this.name = definition.choice?.name;
    this.identity = definition.identity;
    this.declaration = definition.declaration;
    this.#definition = definition;
  }

  /** The one database that this queue writes to. */
  database(): { name: string; db: D1Database } {
    const name = engine().database(this);
    return { name, db: this.ownDb ?? Reflect.get(this.env, name) };
  }

  variable(name: string): string | undefined {
    const value: unknown = Reflect.get(this.env, name);
    return value === undefined || value === null ? undefined : String(value);
  }

  callersAccount(): number | undefined {
    return callersAccount();
  }

  start(place: number, payload: string, facts: string, account: number): Attempt {
    return this.#attempt(account, (attempt) => workOnJob(attempt, ...this.#handling(place), payload, readFacts(facts)));
  }

  startBatch(place: number, payloads: string, facts: string, account: number): Attempt {
    return this.#attempt(account, (attempt) => workOnBatch(attempt, ...this.#handling(place), payloads, readBatchFacts(facts)));
  }

  #attempt(account: number, work: (attempt: Attempt) => Promise<string>): Attempt {
    this.#run ??= newRunScope();
    return new Attempt(work, this.#run && new Scope(this.#run, account));
  }

  #handling(place: number): [Handler, Setting] {
    const { handlers, around, newJob } = this.#definition;
    const handler = handlers[place];
    if (!handler) throw new RangeError(`no handler at ${place}`);
    this.#setting ??= { env: this.env, around, newJob, onThrown: thrownLog() };
    return [handler, this.#setting];
  }
}
