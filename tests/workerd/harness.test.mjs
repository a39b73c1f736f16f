// A fault that silently did nothing would let every test that uses it pass.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Response } from "miniflare";
import { readModules } from "../../rig/program.ts";
import { bundle } from "./support/bundle.mjs";
import { HOLD, snapshot, startWorker, until } from "./support/harness.mjs";

/** The probe's tick inserts 1, 2 and 3 in a call each, and throws the errors that it met. */
async function startProbe(t, options) {
  const started = await startWorker(t, { buildDir: "tests/workerd/support/probe", migrationsDir: null, ...options });
  await started.db.sql("CREATE TABLE calls (id INTEGER PRIMARY KEY AUTOINCREMENT, n INTEGER)");
  const committed = async () => (await started.db.sql("SELECT n FROM calls ORDER BY id")).map(({ n }) => n);
  return { ...started, committed };
}

for (const [fault, order] of Object.entries({ drop: [2, 3], lostReply: [1, 2, 3], lateCommit: [2, 1, 3] })) {
  test(`after a ${fault} on the first call, the caller has an error and D1 has ${order.join(", ")}`, async (t) => {
    const { worker, committed } = await startProbe(t);

    const { error, calls, faults } = await worker.tick({}, { faults: [{ fault, call: 1, error: "overloaded" }] });

    assert.deepEqual({ error, calls, faults }, { error: "Error: overloaded", calls: 3, faults: 1 });
    assert.deepEqual(await committed(), order);
  });
}

test("a killed invocation commits its last call and makes no other", async (t) => {
  const { worker, committed } = await startProbe(t);

  const { killed, error } = await worker.tick({}, { faults: [{ fault: "kill", call: 2 }] });

  assert.deepEqual([killed, error, await committed()], [true, undefined, [1, 2]]);
});

test("a stalled invocation is overtaken by a later one, and goes on when resumed", async (t) => {
  const { worker, committed } = await startProbe(t);
  const stalled = worker.tick({}, { faults: [{ fault: "stall", sql: "(2)" }] });
  await worker.untilStalled();

  await worker.tick();
  await worker.resume();
  await stalled;

  assert.deepEqual(await committed(), [1, 1, 2, 3, 2, 3]);
});

test("a restore rewinds rows and ids", async (t) => {
  const { worker, db } = await startProbe(t);
  await worker.tick();
  const restore = await snapshot(db);
  await worker.tick();

  await restore();

  assert.equal(await db.count("calls"), 3);
  assert.equal(await db.value("INSERT INTO calls (n) VALUES (0) RETURNING id"), 4);
});

test("a request reaches its service binding, and a session on a second database", async (t) => {
  const services = { GREETER: () => new Response("hello") };
  const { worker } = await startProbe(t, { databases: ["DB", "OTHER"], services });

  const { body, calls, sessions } = await worker.request("/");

  const { greeting, bookmark } = JSON.parse(body);
  assert.deepEqual([greeting, typeof bookmark, calls, sessions], ["hello", "string", 1, ["first-primary"]]);
});

const TOO_MANY_CALLS = "Too many API requests by single Worker invocation.";
const TOO_MANY_FETCHES = "Too many subrequests.";

async function startSpender(t, plan, options) {
  const started = await startWorker(t, {
    buildDir: "tests/workerd/support/spender",
    migrationsDir: null,
    runners: "D1qRunner",
    resources: { kvNamespaces: ["KV"], r2Buckets: ["R2"] },
    vars: { D1Q_PLAN: plan },
    mayBeRefused: true,
    ...options,
  });
  const spend = async (order) => {
    const body = JSON.stringify({ url: started.receiver.url(), ...order });
    const answer = await started.worker.request("/", { method: "POST", body });
    return { ...answer, body: JSON.parse(answer.body) };
  };
  return { ...started, spend };
}

test("on Free, D1, KV, R2 and objects share 1,000 calls, fetches have 50, and the next invocation starts afresh", async (t) => {
  const { spend } = await startSpender(t, "free");

  const { body, refusals } = await spend({ counts: { query: 960, importedQuery: 10, kv: 10, r2: 10, stub: 13, fetch: 52 } });

  assert.deepEqual(body, { [TOO_MANY_CALLS]: 3, [TOO_MANY_FETCHES]: 2 });
  assert.deepEqual(refusals, [TOO_MANY_CALLS, TOO_MANY_FETCHES]);
  assert.deepEqual((await spend({ counts: { query: 1, fetch: 50 } })).refusals, []);
});

test("on Paid, D1 has its 1,000 calls to itself, and there are more fetches", async (t) => {
  const { spend } = await startSpender(t, "paid");

  const { body, fetches } = await spend({ counts: { kv: 10, query: 1001, r2: 10, fetch: 60 } });

  assert.deepEqual([body, fetches], [{ [TOO_MANY_CALLS]: 1 }, 60]);
});

test("a seventh connection is queued", async (t) => {
  const { spend, receiver } = await startSpender(t, "paid");
  receiver.respond = () => sleep(200, {});

  const { body, queued } = await spend({ counts: { fetch: 10 } });

  assert.deepEqual([body, queued, receiver.mostOpen, receiver.requests.length], [{}, 4, 6, 10]);
});

test("a Durable Object has limits of its own, and its refusal fails a test that did not ask for one", async (t) => {
  const hooks = [];
  const { spend } = await startSpender({ passed: true, after: (hook) => hooks.push(hook) }, "free", { mayBeRefused: false });
  t.after(() => assert.rejects(Promise.all(hooks.map((hook) => hook())), /would have refused/));

  const { body, refusals } = await spend({ object: "greedy", counts: { fetch: 51 } });

  assert.deepEqual([body, refusals], [{ [TOO_MANY_FETCHES]: 1 }, []]);
});

test("a frozen clock shows CPU time only after I/O, and too much of it is a refusal", async (t) => {
  const { spend } = await startSpender(t, "paid", { frozenClock: true });

  const { body, cpuMs, refusals } = await spend({ burnMs: 20_000 });

  const [afterComputing, afterTimer, afterIo] = body;
  assert.deepEqual([afterComputing, afterTimer, afterIo >= 20_000, cpuMs, refusals], [0, 5, true, 20_000, []]);
  assert.deepEqual((await spend({ burnMs: 31_000 })).refusals, ["Worker exceeded CPU time limit."]);
});

const TOO_DEEP = "Subrequest depth limit exceeded.";

/** An order with `hops` goes through that many objects. The last one carries it out, and answers with what it sees. */
const RELAY = `
  const query = (env) => env.DB.batch([env.DB.prepare("SELECT 1")]).then(([{ meta }]) => meta.served_by_region ?? "ok", (error) => error.message);

  function pass(env, { hops = 1, jurisdiction, locationHint, ...order }) {
    const namespace = jurisdiction ? env.D1Q_RUNNERS.jurisdiction(jurisdiction) : env.D1Q_RUNNERS;
    const stub = namespace.get(namespace.idFromName("hop " + hops), { locationHint });
    return stub.fetch("http://object/", { method: "POST", body: JSON.stringify({ ...order, hops: hops - 1 }) });
  }

  export class D1qRunner {
    constructor({ storage }, env) {
      this.fetch = async (request) => {
        const { hops, put, alarm } = await request.clone().json();
        if (hops > 0) return pass(env, await request.json());
        if (put) await storage.put(put);
        if (alarm) await Promise.all([storage.put("url", alarm), storage.setAlarm(Date.now())]);
        return Response.json({ query: await query(env), kept: await storage.get("kept"), version: env.CF_VERSION_METADATA?.id, word: env.WORD });
      };
      this.alarm = async () => {
        const url = await storage.get("url");
        for (let n = 0; n < 2; n++) await fetch(url, { method: "POST", body: await query(env) }).catch((error) => console.log(error.message));
      };
    }
  }

  export default { fetch: async (request, env) => pass(env, await request.json()) };`;

async function startRelay(t, options) {
  const buildDir = bundle("relay", { stdin: { contents: RELAY } });
  const started = await startWorker(t, { buildDir, migrationsDir: null, runners: "D1qRunner", ...options });
  const relay = async (order = {}) => JSON.parse((await started.worker.request("/", { method: "POST", body: JSON.stringify(order) })).body);
  return { ...started, relay };
}

test("an object's calls fail at a depth of 16, work again after a shallow request, and a restart forgets no refusal", async (t) => {
  const { worker, relay } = await startRelay(t, { mayBeRefused: true });

  const answers = [await relay({ hops: 14 }), await relay({ hops: 15 }), await relay({ hops: 1 })];

  assert.deepEqual(answers.map(({ query }) => query), ["ok", TOO_DEEP, "ok"]);
  const { deepest, requests } = await worker.objects();
  assert.deepEqual({ deepest, requests }, { deepest: 16, requests: 30 });
  await worker.restart();
  assert.deepEqual(await worker.refusals(), [TOO_DEEP]);
});

test("a deep request makes the calls of a live alarm fail", async (t) => {
  const { worker, receiver, relay } = await startRelay(t, { mayBeRefused: true });
  receiver.respond = () => HOLD;
  await relay({ alarm: receiver.url("/alarm") });
  const held = await receiver.received("/alarm");

  await relay({ hops: 15 });
  held.reply();

  await until("the alarm's next call to fail", () => worker.logs.includes(TOO_DEEP));
  assert.deepEqual(receiver.requests.map(({ body }) => body), ["ok"]);
});

test("an alarm that a deep request set begins at a depth of 1, and counts as a request and a row", async (t) => {
  const { worker, receiver, relay } = await startRelay(t, { mayBeRefused: true });

  await relay({ hops: 15, put: { a: 1, b: 2 }, alarm: receiver.url("/alarm") });

  assert.equal((await receiver.received("/alarm", 2)).body, "ok");
  const { requests, storageRows } = await worker.objects();
  assert.deepEqual({ requests, storageRows }, { requests: 16, storageRows: 4 });
});

test("D1 names the rig's region, and each object is noted with its jurisdiction and its first hint", async (t) => {
  const { worker, db, relay } = await startRelay(t, { region: "WEUR", jurisdictions: true, versionBinding: false });

  for (const order of [{ locationHint: "weur" }, { locationHint: "apac" }, { jurisdiction: "eu" }]) {
    assert.deepEqual(await relay(order), { query: "WEUR" });
  }

  assert.equal((await db.batch([["SELECT 1"]]))[0].meta.served_by_region, "WEUR");
  assert.deepEqual((await worker.objects()).placements, [{ name: "hop 1", locationHint: "weur" }, { name: "hop 1", jurisdiction: "eu" }]);
});

test("a restart keeps the version, a deploy replaces it, and both keep D1 and the objects' storage", async (t) => {
  const { worker, db, relay } = await startRelay(t);
  await db.sql("CREATE TABLE kept AS SELECT 1");
  const first = await relay({ put: { kept: "yes" } });

  await worker.restart();
  assert.equal((await worker.objects()).requests, 0);
  assert.deepEqual(await relay(), first);

  await worker.deploy({ vars: { WORD: "new" } });
  const { version, kept, word } = await relay();
  assert.notEqual(version, first.version);
  assert.deepEqual([kept, word, await db.count("kept")], ["yes", "new", 1]);
});

test("a deploy of another program applies only its further migrations", async (t) => {
  const { worker, db, relay } = await startRelay(t);
  const modules = readModules(bundle("next-relay", { stdin: { contents: RELAY.replace('"ok"', '"upgraded"') } }));
  const migrations = [["CREATE TABLE applied AS SELECT 1"], ["INSERT INTO applied VALUES (2)"]];

  await worker.deploy({ program: { modules, migrations: migrations.slice(0, 1) } });
  await worker.deploy({ program: { modules, migrations } });

  assert.deepEqual([(await relay()).query, await db.values("SELECT * FROM applied")], ["upgraded", [1, 2]]);
});
