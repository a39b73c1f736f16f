import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { startWorker } from "./support/harness.mjs";

const [OLD, NEW] = ["the old secret", "the new secret"].map((text) => Buffer.from(text));
const spell = (key) => `whsec_${key.toString("base64")}`;

function signature(key, { headers, body }) {
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  return `v1,${createHmac("sha256", key).update(signed).digest("base64")}`;
}

/** One event for one customer. Its retries wait for `retry`. */
async function start(t, secret) {
  const options = { buildDir: "tests/workerd/app/build", vars: { D1Q_BACKOFF_MS: 600_000 } };
  const { worker, db, receiver } = await startWorker(t, options);
  await db.sql("CREATE TABLE endpoints (customer INTEGER PRIMARY KEY, url TEXT, secret TEXT, old_secret TEXT)");
  await db.sql("INSERT INTO endpoints VALUES (7, ?, ?, NULL)", receiver.url("/old"), secret);
  const id = await db.enqueue({ kind: "event", payload: { customer: 7 } });
  const retry = () => db.sql("UPDATE d1q_jobs SET run_at = NULL").then(() => worker.drain());
  return { worker, db, receiver, id, retry };
}

test("a retry goes to the customer's new URL, signed with both secrets of a rotation", async (t) => {
  const { worker, db, receiver, id, retry } = await start(t, spell(OLD));
  receiver.respond = ({ path }) => ({ status: path === "/old" ? 503 : 200 });
  await worker.tick();

  await db.sql("UPDATE endpoints SET url = ?, old_secret = secret, secret = ?", receiver.url("/new"), spell(NEW));
  await retry();

  const [first, second] = receiver.requests;
  assert.deepEqual([first.path, first.headers["webhook-signature"]], ["/old", signature(OLD, first)]);
  assert.deepEqual([second.path, second.headers["webhook-id"]], ["/new", first.headers["webhook-id"]]);
  assert.equal(second.headers["webhook-signature"], `${signature(NEW, second)} ${signature(OLD, second)}`);
  assert.equal((await db.job(id)).state, "succeeded");
});

test("a malformed secret sends nothing and stays out of the job's error", async (t) => {
  const { worker, db, receiver, id } = await start(t, "not base64!");

  await worker.tick();

  const { state, error } = await db.job(id);
  assert.deepEqual([state, receiver.requests], ["pending", []]);
  assert.equal(error, "a signing secret must be whsec_ followed by base64");
});
