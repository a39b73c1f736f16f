// A step's promise knows whether anything still waits for it. A wait that has lost a `Promise.race` must take no event,
// and one that is not awaited yet must not put its job to sleep.

import { stack } from "../stack.ts";

/** See `Interest` in the engine. */
export type Interest = "later" | "now" | "lost";

type Callback = (value: never) => unknown;

/** The promise that a `then` gave, or a combinator's two resolving functions. */
type Listener = StepPromise<unknown> | [Callback, Callback];

/** The resolving functions of combinators that have been called, and who must hear when one is. */
const called = new WeakSet<Callback>();
const watchers = new WeakMap<Callback, Set<() => void>>();
/** Whether the combinator with this rejecting function is `Promise.race` or `Promise.any`. Only the stack says. */
const races = new WeakMap<Callback, boolean>();

/** `Promise.race` and its like pass `then` the functions that settle their own promise, which have no name or source. */
function isResolver(callback: unknown): callback is Callback {
  return typeof callback === "function" && callback.name === "" && String(callback).endsWith("[native code] }");
}

export class StepPromise<T> extends Promise<T> {
  /** Hears when its interest may have changed. */
  onChange: () => void = () => {};
  #awaits = 0;
  readonly #listeners: Listener[] = [];

  static {
    // `await` calls no `then` on a promise whose constructor is `Promise`, but it does look at that.
    Object.defineProperty(this.prototype, "constructor", {
      get(this: object) {
        if (#awaits in this) this.#countAwait();
        return Promise;
      },
    });
  }

  get interest(): Interest {
    if (this.isForgotten) return "later";
    const isLost = (listener: Listener) =>
      Array.isArray(listener) ? listener.some((resolver) => called.has(resolver)) : listener.interest === "lost";
    return this.#awaits === 0 && this.#listeners.every(isLost) ? "lost" : "now";
  }

  /** Whether the handler has yet to await it, or to call `then`. */
  get isForgotten(): boolean {
    return this.listeners === 0;
  }

  get listeners(): number {
    return this.#awaits + this.#listeners.length;
  }

  /** Whether it is in a `Promise.race`. */
  get isRaced(): boolean {
    return this.#listeners.some((listener) => (Array.isArray(listener) ? races.get(listener[1]) : listener.isRaced));
  }

  /** Whether it is the only step in a race that is still open. */
  get isAloneInRace(): boolean {
    return this.#listeners.some((listener) => {
      if (!Array.isArray(listener)) return listener.isAloneInRace;
      const [resolve, reject] = listener;
      return races.get(reject) && watchers.get(resolve)?.size === 1 && !called.has(resolve);
    });
  }

  /** Whether it ends in a `then` that nothing awaits, which cannot be a part of a race. */
  get hasCallback(): boolean {
    return this.#listeners.some((listener) => !Array.isArray(listener) && (listener.isForgotten || listener.hasCallback));
  }

  override then<Value = T, Caught = never>(
    onValue?: ((value: T) => Value | PromiseLike<Value>) | null,
    onError?: ((error: unknown) => Caught | PromiseLike<Caught>) | null,
  ): Promise<Value | Caught> {
    if (isResolver(onValue) && isResolver(onError)) {
      if (this.#awaits > 0 && !races.has(onError)) races.set(onError, /\.(race|any) \(/.test(stack(3)));
      // The combinator has just looked at the constructor too, and that was no `await`.
      this.#awaits = Math.max(0, this.#awaits - 1);
      this.#listen([onValue, onError]);
      return this.quietly(this.#watched(onValue), this.#watched(onError));
    }
    const derived = new StepPromise<Value | Caught>((resolve, reject) => {
      this.quietly(onValue, onError).then(resolve, reject);
    });
    derived.onChange = () => this.onChange();
    this.#listen(derived);
    return derived;
  }

  /** The runtime's own would pass for a combinator, and give a promise that knows nothing of races. */
  override finally(onSettled?: (() => unknown) | null): Promise<T> {
    return this.then(
      async (value) => (await onSettled?.(), value),
      async (error) => (await onSettled?.(), Promise.reject(error)),
    );
  }

  /** A `then` that shows no interest. */
  quietly<Value = T, Caught = never>(
    onValue?: ((value: T) => Value | PromiseLike<Value>) | null,
    onError?: ((error: unknown) => Caught | PromiseLike<Caught>) | null,
  ): Promise<Value | Caught> {
    const awaits = this.#awaits;
    const next = super.then(onValue, onError);
    this.#awaits = awaits;
    return next;
  }

  #countAwait(): void {
    this.#awaits++;
    this.onChange();
  }

  #listen(listener: Listener): void {
    this.#listeners.push(listener);
    this.onChange();
  }

  #watched<Given, Returned>(resolver: (given: Given) => Returned): (given: Given) => Returned {
    watchers.set(resolver, (watchers.get(resolver) ?? new Set()).add(() => this.onChange()));
    return (given) => {
      if (!called.has(resolver)) watchers.get(resolver)?.forEach((watcher) => watcher());
      called.add(resolver);
      return resolver(given);
    };
  }
}
