import { AsyncLocalStorage } from "node:async_hooks";
import { readFileSync } from "node:fs";

export const load = () => new WebAssembly.Module(readFileSync(new URL("engine_bg.wasm", import.meta.url)));

export { setImmediate as nextTask } from "node:timers/promises";

export const workers = undefined;

export const storage = new AsyncLocalStorage();
