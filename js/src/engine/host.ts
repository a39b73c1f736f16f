import { Attempt } from "../attempt.ts";
import type { Definition } from "../definition.ts";
import { refuse } from "../input/rules.ts";

/** A queue's definition with one invocation's environment, as the engine sees it. */
export class Host {
  readonly env: object;
  readonly db: D1Database;
  readonly declaration: string;
  readonly #definition: Definition;

  constructor(definition: Definition, env: unknown) {
    if (typeof env !== "object" || env === null) refuse("env", "the Worker's environment", env);
    this.env = env;
    // Only this line chooses a database.
    this.db = definition.db(env);
    if (typeof this.db?.batch !== "function") refuse("db(env)", "a D1 binding", this.db);
    this.declaration = definition.declaration;
    this.#definition = definition;
  }

  variable(name: string): string | undefined {
    const value: unknown = Reflect.get(this.env, name);
    return value === undefined || value === null ? undefined : String(value);
  }

  start(place: number, payload: string, facts: string): Attempt {
    const handler = this.#definition.handlers[place];
    if (!handler) throw new RangeError(`no handler at ${place}`);
    return new Attempt(handler, this.#definition.newJob, this.env, payload, JSON.parse(facts));
  }
}
