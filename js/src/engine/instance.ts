import * as glue from "#engine/glue";
import { load } from "#engine/loader";

let isStarted = false;

/** Instantiated on first use, so that a request which never touches the queue pays nothing for it. */
export function engine(): typeof glue {
  if (!isStarted) glue.initSync({ module: load() });
  isStarted = true;
  return glue;
}

/** A message for the engine. Rust's strings cannot hold half a surrogate pair. */
export function encode(message: unknown): string {
  return JSON.stringify(message, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}
