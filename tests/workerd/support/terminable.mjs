// Cloudflare's CPU limit terminates a script without running its `finally` blocks, drops its microtasks and keeps the
// isolate. Local workerd has no such limit, but a `vm` timeout in Node is the same termination. Importing this module
// replaces globals, so that a test can end a microtask in those ways and see every wasm instance that is made.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";

/** The memory of each wasm instance so far. */
export const memories = [];
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...args) {
    super(...args);
    if (this.exports.__wbindgen_start) memories.push(this.exports.memory);
  }
};

const errorListeners = [];
const queueAsUsual = queueMicrotask;
let held;
globalThis.addEventListener = (_, listener) => errorListeners.push(listener);
globalThis.queueMicrotask = (task) => {
  if (held) return void held.push(task);
  queueAsUsual(() => {
    try {
      task();
    } catch (error) {
      errorListeners.forEach((listener) => listener({ error }));
    }
  });
};

// The npm package queues its microtasks with `Promise.resolve().then`.
const resolveAsUsual = Promise.resolve.bind(Promise);
Promise.resolve = (...value) => (value.length > 0 ? resolveAsUsual(...value) : { then: queueMicrotask });

/** Spins until it is terminated. */
export function spin() {
  for (;;);
}

/** Runs `work`, which must reach `spin`, and terminates it there. */
export function terminate(work) {
  if (!isTerminated(work)) throw new Error("it returned before it was terminated");
}

function isTerminated(work) {
  try {
    runInNewContext("work()", { work }, { timeout: 500 });
    return false;
  } catch (error) {
    if (error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return true;
    throw error;
  }
}

/** Calls `start`, and resolves once one of the microtasks that follow has reached `spin` and been terminated. */
export function terminateNextSpin(start) {
  const queue = globalThis.queueMicrotask;
  return new Promise((resolve) => {
    globalThis.queueMicrotask = (task) => queue(() => isTerminated(task) && resolve());
    start();
  }).finally(() => (globalThis.queueMicrotask = queue));
}

/** Calls `start`, hands the first microtask that it queues to `end` in place of running it, and drops the others. */
export function endMicrotasks(start, end) {
  const tasks = (held = []);
  start();
  held = undefined;
  end(tasks[0]);
}

/** Imports what `worker-build` wrote, with stand-ins for the two imports that only workerd has. */
export async function importWorker(buildDir) {
  globalThis.builtWasm = new WebAssembly.Module(readFileSync(join(buildDir, "index_bg.wasm")));
  const entrypoint = "export class WorkerEntrypoint { constructor(ctx, env) { Object.assign(this, { ctx, env }); } }";
  const urlOf = (source) => `data:text/javascript;base64,${Buffer.from(source).toString("base64")}`;
  const source = readFileSync(join(buildDir, "index.js"), "utf8")
    .replaceAll("cloudflare:workers", urlOf(entrypoint))
    .replace("./index_bg.wasm", urlOf(`export default builtWasm; // ${buildDir}`));
  return import(urlOf(source));
}
