import { test } from "node:test";
import { startWorker } from "./harness.mjs";

export const TYPESCRIPT_APP = "tests/workerd/ts-app/build";

const inTypeScript = new WeakSet();

/** Like `test`, but twice: on Rust's handlers, and on TypeScript ones that take the same payloads. */
export function testBoth(name, body) {
  test(name, body);
  test(`in TypeScript, ${name}`, (t) => {
    inTypeScript.add(t);
    return body(t);
  });
}

/** As `startWorker`, but on the TypeScript Worker in that half of a `testBoth`. */
export function startEither(t, options) {
  return startWorker(t, inTypeScript.has(t) ? { ...options, buildDir: TYPESCRIPT_APP } : options);
}
