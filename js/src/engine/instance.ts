// The CPU limit terminates a script without running its `finally` blocks, drops its microtasks and keeps the isolate.
// An instance that this or a trap has interrupted is left behind, and the next call gets a new one.
import { createGlue, type Glue } from "#engine/glue";
import { load, workers } from "#engine/loader";
import type { Meter } from "../meter/meter.ts";
import { interceptor } from "../meter/package.ts";
import { Poller, setPoller } from "../meter/payer.ts";
import { RunScope, scopeOf } from "../meter/scope.ts";

class Instance {
  /** The one whose executor ran last. */
  static polling: Instance | undefined;
  readonly glue: Glue;
  /** Calls into the wasm that have not returned. One that was cut off may have left even the allocator in mid-use. */
  openCalls = 0;
  /** The microtask that the futures executor is waiting for. Until it has run, the executor queues no other. */
  queued: (() => void) | undefined;
  /** Set with its first queue, and so before it has any handler. */
  meter!: Meter;
  #poller: Poller | undefined;

  constructor(module: WebAssembly.Module) {
    const watch = (exports: object) => this.#watch(exports);
    class WatchedInstance {
      readonly exports: object;
      constructor(module: WebAssembly.Module, imports: WebAssembly.Imports) {
        this.exports = watch(new WebAssembly.Instance(module, imports).exports);
      }
    }
    const attach = (meter: Meter) => void (this.#poller = new Poller((this.meter = meter)));
    this.glue = createGlue(WatchedInstance, (task) => this.#queue(task), { ...interceptor, attach });
    this.glue.initSync({ module });
  }

  /** As seen from a handler, which never runs on the engine's stack. */
  get isBroken(): boolean {
    return this.openCalls > 0;
  }

  #watch(exports: object): object {
    const counted = (call: (...args: unknown[]) => unknown) => (...args: unknown[]) => {
      this.openCalls++;
      const returned = call(...args);
      // Not in a `finally`: the engine returns its errors, so whatever is thrown here has skipped Rust's destructors.
      this.openCalls--;
      return returned;
    };
    const entries = Object.entries(exports);
    return Object.fromEntries(entries.map(([name, item]) => [name, typeof item === "function" ? counted(item) : item]));
  }

  #queue(task: () => void): void {
    const queued = (this.queued = () => {
      if (this.queued !== queued) return;
      this.queued = undefined;
      Instance.polling = this;
      setPoller(this.#poller);
      try {
        task();
      } finally {
        setPoller(undefined);
      }
    });
    // The executor serves every job, so it must not run in the async context of one: its account, or its trace.
    scopeOf(workers)?.run.relay(queued);
    // On workerd, `queueMicrotask` costs several times as much, and every job needs one.
    void Promise.resolve().then(queued);
  }
}

let compiled: WebAssembly.Module | undefined;
let current: Instance | undefined;

/**
 * Made on first use, so that a request which never touches the queue pays nothing for it. A call from inside the
 * engine, by an abort listener say, also gets a new one. That is harmless, since the old one finishes its work.
 */
function instance(): Instance {
  if (!current || current.openCalls > 0) current = new Instance((compiled ??= load()));
  return current;
}

/** For the exports that have finished when they return. The others go through `runAsync`. */
export function engine(): Glue {
  return instance().glue;
}

/** For the run that is starting a handler. */
export function newRunScope(): RunScope | undefined {
  return workers && Instance.polling && new RunScope(workers, Instance.polling);
}

/** The account of the handler that is calling the engine, unless it is with an instance that has been left behind. */
export function callersAccount(): number | undefined {
  const scope = scopeOf(workers);
  return scope?.run.engine === current ? scope?.account : undefined;
}

/** Calls an export that starts a future. If that can never start, `call` is repeated on a new instance. */
export function runAsync<T>(call: (engine: Glue) => Promise<T>): Promise<T> {
  const used = instance();
  const { queued } = used;
  const answer = call(used.glue);
  if (!queued) return answer;
  // Microtasks run in order, so one that is still waiting after a later one has been dropped.
  return new Promise<void>((resolve) => queueMicrotask(resolve)).then(() => {
    if (used.queued !== queued) return answer;
    if (current === used) current = undefined;
    return runAsync(call);
  });
}
