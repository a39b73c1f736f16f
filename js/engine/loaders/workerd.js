// Workers cannot compile wasm at run time, so the bundler uploads it as a module.
import compiled from "./engine_bg.wasm";

export const load = () => compiled;

// `setTimeout` takes many times as long.
export const nextTask = () => scheduler.wait(0);

export * as workers from "cloudflare:workers";

// `AsyncLocalStorage` needs a compatibility flag, so `withEnv` takes its place.
export const storage = undefined;
