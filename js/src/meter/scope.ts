// Carries a JavaScript handler's account in its async context. `withEnv` does that with no compatibility flag, so the
// account rides on a stand-in for the importable `env`.
import type { Workers } from "#engine/loader";
import { AsyncContext } from "../async-context.ts";
import { ask, type Meter, type Payer } from "./meter.ts";

const SCOPE = Symbol("d1q scope");
const SELF = Symbol("d1q env");

/** The wasm instance that runs a handler. */
export interface Engine {
  readonly meter: Meter;
  readonly isBroken: boolean;
}

/** The async context in which a run starts its handlers. */
export class RunScope extends AsyncContext {
  readonly workers: Workers;
  readonly engine: Engine;
  readonly env: object;

  constructor(workers: Workers, engine: Engine) {
    super();
    this.workers = workers;
    this.engine = engine;
    this.env = scopeOf(workers)?.run.env ?? behind(workers.env);
  }
}

/** The async context of one attempt. It is its own stand-in's proxy handler, which saves an object for each job. */
export class Scope implements Payer, ProxyHandler<object> {
  readonly run: RunScope;
  readonly account: number;

  constructor(run: RunScope, account: number) {
    this.run = run;
    this.account = account;
  }

  get meter(): Meter {
    return this.run.engine.meter;
  }

  enter<T>(work: () => T): T {
    return this.run.workers.withEnv(new Proxy(this.run.env, this), work);
  }

  unmetered<T>(send: () => T): T {
    return this.run.workers.withEnv(this.run.env, send);
  }

  noteWait(): void {
    if (!this.run.engine.isBroken) this.meter.noteWait(this.account);
  }

  get(env: object, key: PropertyKey): unknown {
    return key === SCOPE ? this : Reflect.get(env, key);
  }
}

export function scopeOf(workers: Workers | undefined): Scope | undefined {
  return workers?.env[SCOPE] as Scope | undefined;
}

/** Runs `work` with the present `env`, in `scope` and with one more hidden field. */
export function withField<T>(workers: Workers, scope: Scope | undefined, [field, value]: [symbol, unknown], work: () => T): T {
  const env = scopeOf(workers)?.run.env ?? behind(workers.env);
  const get = (env: object, key: PropertyKey) => (key === field ? value : key === SCOPE ? scope : Reflect.get(env, key));
  return workers.withEnv(new Proxy(env, { get }), work);
}

/** The object that the importable `env` now stands for. Only a getter of its own is told which that is. */
function behind(env: Workers["env"]): object {
  const self = {
    configurable: true,
    get() {
      return this;
    },
  };
  const found = ask(() => Object.defineProperty(env, SELF, self)[SELF]);
  Reflect.deleteProperty(env, SELF);
  return found ?? { ...env };
}
