import { Attempt } from "../attempt.ts";
import { database, databaseNames, variable } from "../client/databases.ts";
import type { Definition } from "../definition.ts";
import type { Handler } from "../job.ts";
import { type RunScope, Scope } from "../meter/scope.ts";
import { type Setting, workOnBatch, workOnJob } from "../work.ts";
import { readBatchFacts, readFacts } from "./facts.ts";
import { callersAccount, newRunScope } from "./instance.ts";
import { thrownLog } from "./thrown-log.ts";

/** A queue's definition with one invocation's environment, as the engine sees it. */
export class Host {
  readonly env: object;
  /** What the definition's `db` gave. Without one, the engine finds the bindings by name. */
  readonly ownDb: D1Database | undefined;
  /** The database that has been chosen, if any. */
  readonly name: string | undefined;
  readonly identity: string;
  readonly declaration: string;
  readonly #definition: Definition;
  #setting: Setting | undefined;
  #run: RunScope | undefined;

  constructor(definition: Definition, env: unknown) {
    const [first] = databaseNames(definition, env);
    this.env = env as object;
    this.ownDb = definition.db && database(definition, env).db;
    this.name = definition.choice && first;
    this.identity = definition.identity;
    this.declaration = definition.declaration;
    this.#definition = definition;
  }

  variable(name: string): string | undefined {
    return variable(this.env, name);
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
