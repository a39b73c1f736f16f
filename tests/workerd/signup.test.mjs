// The example of two Workers, and with it the client's wake.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { readMigrations } from "../../rig/program.ts";
import { bundle } from "./support/bundle.mjs";
import { ROOT, until } from "./support/harness.mjs";

const EXAMPLE = join(ROOT, "examples/signup");
const alias = { d1q: join(ROOT, "js/dist/lib/index.js"), "d1q/client": join(ROOT, "js/dist/lib/client.js") };
const [WEB, JOBS] = ["web", "jobs"].map((name) => bundle(`signup-${name}`, { entryPoints: [join(EXAMPLE, name, "index.ts")], alias }));

const standIn = (answer) => `export class D1qRunner { fetch() { ${answer} } }; export default {};`;

function modulesOf(dir) {
  const names = new Set(["index.js", ...readdirSync(dir)]);
  return { modulesRoot: dir, modules: [...names].map((name) => ({ type: name.endsWith(".wasm") ? "CompiledWasm" : "ESModule", path: join(dir, name) })) };
}

/** `script` takes the place of the jobs Worker's code. */
async function start(t, { script, isBound = true } = {}) {
  const logs = [];
  const shared = { compatibilityDate: "2026-12-01", d1Databases: { DB: "signup" } };
  const runners = { className: "D1qRunner", useSQLite: true };
  const workers = [
    { ...shared, name: "web", ...modulesOf(WEB), durableObjects: isBound ? { D1Q_RUNNERS: { ...runners, scriptName: "jobs" } } : {} },
    { ...shared, name: "jobs", ...(script ? { modules: true, script } : modulesOf(JOBS)), durableObjects: { D1Q_RUNNERS: runners } },
  ];
  const miniflare = new Miniflare(convertV4MiniflareOptions({ host: "127.0.0.1", cf: false, workers, handleStructuredLogs: ({ message }) => logs.push(message) }));
  t.after(() => miniflare.dispose());
  const db = await miniflare.getD1Database("DB", "web");
  for (const statements of [ROOT, join(EXAMPLE, "jobs")].flatMap((dir) => readMigrations(join(dir, "migrations")))) {
    await db.batch(statements.map((sql) => db.prepare(sql)));
  }
  const send = (method, email) => miniflare.dispatchFetch(`http://localhost/?email=${email}`, { method });
  const stateOf = async (email) => (await (await send("GET", email)).json()).welcome;
  return { db, logs, send, stateOf };
}

test("the web Worker has no wasm, and is under 20 KB gzipped", (t) => {
  const bytes = gzipSync(readFileSync(join(WEB, "index.js"))).length;
  t.diagnostic(`${bytes} bytes`);
  assert.deepEqual(readdirSync(WEB), ["index.js"]);
  assert.ok(bytes <= 20_000, `${bytes} bytes`);
});

test("the other Worker's runners take every job that is woken, with its kind's defaults and no tick", async (t) => {
  const { db, logs, send, stateOf } = await start(t);
  const emails = Array.from({ length: 12 }, (_, n) => `user${n}@example.com`);

  for (const email of [...emails, emails[0]]) assert.equal((await send("POST", email)).status, 202);

  await until("the last job to succeed", async () => (await stateOf(emails.at(-1))) === "succeeded");
  await until("all to be welcomed", async () => (await db.prepare("SELECT sum(welcomed) AS n FROM users").first("n")) === 12);
  assert.deepEqual(await db.prepare("SELECT queue, max_attempts, count(*) FROM d1q_jobs GROUP BY 1, 2").raw(), [["mail", 5, 12]]);
  assert.deepEqual(logs.filter((line) => line.includes("wake_failed")), []);
});

test("a burst of wakes shares its requests", async (t) => {
  const script = standIn(`console.log("asked"); return new Response('"taken"', { headers: { "d1q-runner": "1" } });`);
  const { logs, send } = await start(t, { script });
  const began = Date.now();

  await Promise.all(Array.from({ length: 60 }, (_, n) => send("POST", n)));

  const gaps = (Date.now() - began) / 100;
  await until("a second request", () => logs.length >= 2);
  assert.ok(logs.length <= gaps + 3 && logs.every((line) => line === "asked"), `${logs.length} requests in ${gaps} gaps`);
});

for (const [trouble, options, error] of [
  ["are down", { script: standIn(`throw new Error("out of order");`) }, /out of order/],
  ["are another class", { script: standIn("return new Response();") }, /not d1q's runner/],
  ["refuse it", { script: standIn(`return Response.json({ broken: "wrong queue" }, { headers: { "d1q-runner": "1" } });`) }, /wrong queue/],
  ["are not bound", { isBound: false }, /D1Q_RUNNERS is not bound/],
]) {
  test(`when the runners ${trouble}, a wake says so and runs nothing`, async (t) => {
    const { db, logs, send, stateOf } = await start(t, options);

    assert.equal((await send("POST", "ada")).status, 202);

    const line = await until("the failure to be logged", () => logs.find((line) => line.includes("wake_failed")));
    assert.match(JSON.parse(line).error, error);
    assert.equal(await stateOf("ada"), "pending");
    assert.deepEqual(await db.prepare("SELECT (SELECT count(*) FROM d1q_runs), (SELECT count(*) FROM d1q_claims)").raw(), [[0, 0]]);
  });
}
