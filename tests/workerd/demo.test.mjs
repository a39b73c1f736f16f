import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ROOT } from "./support/harness.mjs";

test("the demo tells its story and removes its database", async (t) => {
  const tempDir = mkdtempSync(join(tmpdir(), "d1q-test-"));
  t.after(() => rmSync(tempDir, { recursive: true, force: true }));

  const env = { ...process.env, TMPDIR: tempDir };
  const { stdout } = await promisify(execFile)("npm", ["run", "demo"], { cwd: ROOT, env, signal: t.signal });

  assert.match(stdout, /^order-7-paid +http +succeeded +2 /m);
  assert.match(stdout, /answered 503, then 200, and saw only the key order-7-paid\./);

  const reservations = [...stdout.matchAll(/^seat-for-\w+ +sql +(\w+)/gm)].map(([, state]) => state);
  assert.deepEqual(reservations.sort(), ["failed", "succeeded"]);
  assert.match(stdout, /it went to (Ada|Grace)\./);

  assert.match(stdout, /two INSERTs made 1 job, which wrote 1 receipt\./);
  assert.match(stdout, /^slow-report +sleep +succeeded +1 +1\b/m);
  assert.match(stdout, /^abandoned +sleep +succeeded +1 +2\b/m);

  assert.deepEqual(readdirSync(tempDir).filter((name) => name.startsWith("d1q-demo-")), []);
});
