import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { splitStatements } from "../../rig/split.ts";
import { ROOT, snapshot, startWorker } from "./support/harness.mjs";

const SEATS = readFileSync(join(ROOT, "examples/booking/migrations/0001_seats.sql"), "utf8");
const ADA = { seat: 7, owner: "ada", version: 0 };
const BOB = { ...ADA, owner: "bob" };
const RESERVED = { ...ADA, version: 1 };
const THE_WRITE = "UPDATE seats SET owner";
const STORAGE_TIMEOUT = "D1_ERROR: D1 DB storage operation exceeded timeout which caused object to be reset.";
/** Keeps `wake` from running, so that every call counted is one of `once`. */
const PAUSED = { D1Q_PAUSED: "true" };
const FAULTS = ["drop", "lostReply", "lateCommit"];

async function start(t) {
  const { worker, db, receiver } = await startWorker(t, { buildDir: "examples/booking/build" });
  await db.batch(splitStatements(SEATS).map((sql) => [sql]));
  const send = (method, key, { body, faults, vars, headers } = {}) =>
    worker.request("/reservations", {
      method,
      body,
      headers: { "Idempotency-Key": key, ...headers },
      vars: { MAIL_URL: receiver.url("/mail"), ...vars },
      plan: { faults },
    });
  return {
    worker,
    db,
    receiver,
    send,
    reserve: (key, reservation, options) => send("POST", key, { body: JSON.stringify(reservation), ...options }),
    lookUp: (key, options) => send("GET", key, options),
    seat: async () => (await db.sql("SELECT owner, version, confirmed FROM seats WHERE id = ?", ADA.seat))[0],
  };
}

test("a reservation takes the seat and is confirmed without waiting for a tick", async (t) => {
  const { receiver, reserve, seat } = await start(t);

  const reply = await reserve("a", ADA);

  assert.deepEqual([reply.status, JSON.parse(reply.body)], [201, RESERVED]);
  assert.deepEqual(await seat(), { owner: "ada", version: 1, confirmed: 1 });
  const mails = receiver.requests.map(({ headers, body }) => [headers["idempotency-key"], JSON.parse(body)]);
  assert.deepEqual(mails, [["confirm:reserve:a", { seat: 7, owner: "ada" }]]);
});

test("a repeat and a look-up get the first answer, though the seat has changed since", async (t) => {
  const { db, receiver, reserve, lookUp, seat } = await start(t);
  assert.equal((await lookUp("a")).status, 404);
  await reserve("a", ADA);
  await db.sql("UPDATE seats SET owner = NULL, version = 0");

  for (const reply of [await reserve("a", ADA), await lookUp("a")]) {
    assert.deepEqual([reply.status, JSON.parse(reply.body)], [200, RESERVED]);
  }
  assert.deepEqual([(await seat()).owner, receiver.requests.length], [null, 1]);
});

for (const fault of FAULTS) {
  test(`a ${fault} at any call of a request or its wake leaves one reservation and one mail`, async (t) => {
    const { db, receiver, reserve, seat } = await start(t);
    const startOver = await snapshot(db);
    const { calls } = await reserve("a", ADA);
    assert.ok(calls >= 3, "the write, the claim and the settle");

    for (let call = 1; call <= calls; call++) {
      await startOver();
      receiver.requests.length = 0;
      const reply = await reserve("a", ADA, { faults: [{ fault, call }] });

      assert.deepEqual([call, reply.faults, reply.status, JSON.parse(reply.body)], [call, 1, 201, RESERVED]);
      assert.deepEqual([call, await seat()], [call, { owner: "ada", version: 1, confirmed: 1 }]);
      assert.deepEqual([call, await db.states(), receiver.requests.length], [call, { succeeded: 1 }, 1]);
    }
  });

  test(`after a ${fault} of the write, a second fault in the read or the replay changes nothing`, async (t) => {
    const { db, reserve, seat } = await start(t);
    const startOver = await snapshot(db);

    for (const second of FAULTS.flatMap((fault) => [2, 3].map((call) => ({ fault, call })))) {
      await startOver();
      const reply = await reserve("a", ADA, { vars: PAUSED, faults: [{ fault, call: 1 }, second] });

      const found = [reply.status, (await seat()).version, await db.count("d1q_jobs")];
      assert.deepEqual(found, [201, 1, 1], JSON.stringify(second));
    }
  });
}

test("after a storage timeout, a write that landed is found by one read", async (t) => {
  const { reserve } = await start(t);
  const faults = [{ fault: "lostReply", call: 1, error: STORAGE_TIMEOUT }];

  const reply = await reserve("a", ADA, { vars: PAUSED, faults });

  assert.deepEqual([reply.status, reply.calls], [201, 2]);
});

test("after a storage timeout, a write that is absent is not replayed, and the client's repeat applies it", async (t) => {
  const { reserve, lookUp, seat } = await start(t);

  const reply = await reserve("a", ADA, { faults: [{ fault: "drop", call: 1, error: STORAGE_TIMEOUT }] });

  assert.deepEqual([reply.status, reply.headers["retry-after"], reply.calls], [503, "1", 2]);
  assert.deepEqual([(await seat()).owner, (await lookUp("a")).status], [null, 404]);
  assert.equal((await reserve("a", ADA)).status, 201);
});

test("a write that lands after its request answered unknown is found by a look-up and confirmed by a repeat", async (t) => {
  const { reserve, lookUp, seat } = await start(t);
  const faults = [{ fault: "lateCommit", call: 1, error: STORAGE_TIMEOUT }];

  assert.equal((await reserve("a", ADA, { faults })).status, 503);

  assert.deepEqual(JSON.parse((await lookUp("a")).body), RESERVED);
  assert.equal((await reserve("a", ADA)).status, 200);
  assert.deepEqual(await seat(), { owner: "ada", version: 1, confirmed: 1 });
});

test("in an outage a request and a look-up say unknown, never no", async (t) => {
  const { reserve, lookUp, seat } = await start(t);

  const reply = await reserve("a", ADA, { faults: [{ fault: "lostReply", call: 1 }, { fault: "drop" }] });
  const lookedUp = await lookUp("a", { faults: [{ fault: "drop" }] });

  assert.deepEqual([reply.status, lookedUp.status, (await seat()).owner], [503, 503, "ada"]);
});

test("the same key with another reservation is refused and writes nothing", async (t) => {
  const { db, reserve } = await start(t);
  await reserve("a", ADA);

  assert.equal((await reserve("a", { ...ADA, seat: 8 })).status, 422);

  assert.deepEqual(await db.sql("SELECT id FROM seats WHERE owner IS NOT NULL"), [{ id: 7 }]);
  assert.equal(await db.count("d1q_jobs"), 1);
});

test("of two requests for one version of a seat, the loser gets 409 and no mail", async (t) => {
  const { db, receiver, reserve, seat } = await start(t);

  const replies = await Promise.all([reserve("a", ADA), reserve("b", BOB)]);

  assert.deepEqual(replies.map(({ status }) => status).sort(), [201, 409]);
  const { owner } = JSON.parse(replies.find(({ status }) => status === 201).body);
  assert.deepEqual(await seat(), { owner, version: 1, confirmed: 1 });
  assert.deepEqual(receiver.requests.map(({ body }) => JSON.parse(body).owner), [owner]);
  assert.deepEqual([await db.count("d1q_jobs"), await db.count("d1q_operations")], [1, 1]);
});

test("a free seat is not taken at a stale version", async (t) => {
  const { db, reserve, seat } = await start(t);
  await db.sql("UPDATE seats SET version = 2");

  assert.equal((await reserve("a", ADA)).status, 409);

  assert.deepEqual([(await seat()).owner, await db.count("d1q_jobs")], [null, 0]);
});

test("a spent quota is not reported as a lost race", async (t) => {
  const { reserve } = await start(t);
  const error = "D1_ERROR: Your account has exceeded D1's free tier daily row write limit.";

  assert.equal((await reserve("a", ADA, { faults: [{ fault: "drop", sql: THE_WRITE, error }] })).status, 500);
});

test("the write starts from the client's bookmark, and the reconciling read from first-primary", async (t) => {
  const { reserve, lookUp } = await start(t);
  const first = await reserve("a", ADA, { vars: PAUSED });
  const bookmark = first.headers["x-d1-bookmark"];
  assert.ok(bookmark);
  assert.deepEqual(first.sessions, ["first-primary"]);

  const headers = { "X-D1-Bookmark": bookmark };
  const faults = [{ fault: "lostReply", call: 1 }];
  const second = await reserve("b", { ...BOB, seat: 8 }, { vars: PAUSED, headers, faults });

  assert.deepEqual([second.status, second.sessions], [201, [bookmark, "first-primary"]]);
  assert.ok(second.headers["x-d1-bookmark"] > bookmark, "the new bookmark covers the write whose reply was lost");
  assert.deepEqual((await lookUp("b", { headers })).sessions, ["first-primary"]);
});

test("a tick forgets operations and rejections older than D1Q_KEEP_MS, and keeps the rest", async (t) => {
  const { worker, db, reserve, lookUp } = await start(t);
  await reserve("old", ADA);
  await reserve("old-loser", BOB);
  await db.batch(["d1q_operations", "d1q_rejections"].map((table) => [`UPDATE ${table} SET created_at = 1`]));
  await reserve("new", { ...ADA, seat: 8 });
  await reserve("new-loser", BOB);

  assert.equal((await worker.tick()).error, undefined);

  assert.deepEqual([(await lookUp("old")).status, (await lookUp("new")).status], [404, 200]);
  assert.deepEqual(await db.sql("SELECT id FROM d1q_rejections"), [{ id: "reserve:new-loser" }]);
});

test("a request with no key or a bad body is refused before any call to D1", async (t) => {
  const { send, reserve, lookUp } = await start(t);

  const replies = [
    await reserve("", ADA),
    await reserve("k".repeat(256), ADA),
    await reserve("a", { ...ADA, seat: "7" }),
    await reserve("a", { ...ADA, owner: "" }),
    await send("POST", "a", { body: "{" }),
    await lookUp(""),
  ];

  for (const { status, calls } of replies) assert.deepEqual([status, calls], [400, 0]);
});

test("an axum route enqueues a job, and its wake runs it", async (t) => {
  const { worker, db, receiver, seat } = await start(t);
  const confirm = () => worker.request("/seats/7/confirmation", { method: "POST", vars: { MAIL_URL: receiver.url("/mail") } });
  assert.deepEqual([(await confirm()).status, await db.count("d1q_jobs")], [404, 0]);
  await db.sql("UPDATE seats SET owner = 'ada' WHERE id = 7");

  assert.equal((await confirm()).status, 202);

  assert.deepEqual(await db.sql("SELECT kind, state FROM d1q_jobs"), [{ kind: "confirmation", state: "succeeded" }]);
  assert.deepEqual([JSON.parse(receiver.requests[0].body), (await seat()).confirmed], [{ seat: 7, owner: "ada" }, 1]);
});

test("behind axum, the admin routes ask for the token, read queries and bodies, and wake the queue", async (t) => {
  const { worker, db, receiver, reserve } = await start(t);
  await reserve("a", ADA, { vars: PAUSED });
  const token = "a token that is long enough for the admin routes";
  const vars = { D1Q_ADMIN_TOKEN: token, MAIL_URL: receiver.url("/mail") };
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const admin = (path, init) => worker.request(`/admin/jobs${path}`, { vars, headers, ...init });
  const kindsIn = async (state) => JSON.parse((await admin(`/api/jobs?state=${state}`)).body).jobs.map(({ kind }) => kind);

  assert.equal((await admin("/api/jobs", { headers: {} })).status, 401);
  assert.match((await admin("/")).headers["content-type"], /text\/html/);
  assert.deepEqual([await kindsIn("pending"), await kindsIn("succeeded")], [["confirmation"], []]);
  assert.equal((await admin("/api/queues/default", { method: "PATCH", body: '{"max_running": 3}' })).status, 200);
  assert.equal(await db.value("SELECT max_running FROM d1q_queues"), 3);
  assert.equal((await admin("/api/wake", { method: "POST" })).status, 202);
  assert.deepEqual([await kindsIn("succeeded"), receiver.requests.length], [["confirmation"], 1]);
});

test("nested in axum, the dashboard's page gets its slash, its files load, and nothing else is served", async (t) => {
  const { worker } = await start(t);
  const get = (path) => worker.request(path, { redirect: "manual" });

  const bare = await get("/admin/jobs?database=DB");
  assert.deepEqual([bare.status, bare.headers.location], [307, "/admin/jobs/?database=DB"]);
  const page = await get("/admin/jobs/");
  assert.match(page.headers["content-security-policy"], /default-src 'none'/);
  const files = [...page.body.matchAll(/"(app\.\w+)"/g)].map(([, file]) => file);
  assert.deepEqual(files, ["app.css", "app.js"]);
  for (const file of files) assert.equal((await get(`/admin/jobs/${file}`)).status, 200);
  for (const path of ["/admin/jobs/nothing", "/admin/jobsx", "/app.js"]) assert.equal((await get(path)).status, 404);
});

test("the nested routes name a bad variable, and refuse a body that is too long", async (t) => {
  const { worker } = await start(t);
  const token = "a token that is long enough for the admin routes";
  const [headers, vars] = [{ Authorization: `Bearer ${token}` }, { D1Q_ADMIN_TOKEN: token }];

  const unset = await worker.request("/admin/jobs/api/jobs", { headers, vars: { ...vars, D1Q_PLAN: "gold" } });
  const long = await worker.request("/admin/jobs/api/jobs/1", { headers, vars, method: "PATCH", body: " ".repeat(8_000_001) });

  assert.deepEqual([unset.status, long.status], [503, 400]);
  assert.match(JSON.parse(unset.body).message, /^d1q: D1Q_PLAN/);
  assert.match(JSON.parse(long.body).message, /the body could not be read: length limit/);
});

test("the example's own error decides what becomes of the job, and a retry is logged", async (t) => {
  const { worker, db, reserve } = await start(t);

  await reserve("a", { ...ADA, owner: " " });
  await reserve("b", { ...BOB, seat: 8 }, { vars: { MAIL_SECRET: "not base64!" } });

  const error = "MAIL_SECRET cannot sign the mail: a signing secret must be whsec_ followed by base64";
  assert.deepEqual(await db.sql("SELECT state, error FROM d1q_jobs ORDER BY id"), [
    { state: "failed", error: "the mail has no recipient" },
    { state: "pending", error },
  ]);
  assert.deepEqual(await worker.events("handler_threw"), [{ event: "handler_threw", job: 2, kind: "confirmation", attempt: 1, error }]);
});
