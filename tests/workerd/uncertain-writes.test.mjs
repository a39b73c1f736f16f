import assert from "node:assert/strict";
import { HOLD, snapshot, until } from "./support/harness.mjs";
import { startEither, testBoth } from "./support/languages.mjs";

const CLAIM = "INSERT INTO d1q_claims";
const EFFECT = "INSERT INTO effects VALUES (1)";

async function start(t) {
  const { worker, db, receiver } = await startEither(t);
  await db.sql("CREATE TABLE effects (n INTEGER)");
  const enqueueHttp = () => db.enqueue({ kind: "http", payload: { url: receiver.url("/hook") } });
  const enqueueSql = () => db.enqueue({ kind: "sql", payload: { statements: [{ sql: EFFECT }] } });
  return { worker, db, receiver, enqueueHttp, enqueueSql };
}

testBoth("a claim whose reply is lost is recovered, and its job runs in the same tick under the same token", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  const id = await enqueueHttp();

  const tick = await worker.tick({}, { faults: [{ fault: "lostReply", sql: CLAIM, times: 1 }] });

  assert.deepEqual([tick.error, tick.faults], [undefined, 1]);
  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts, job.claim_token, receiver.requests.length], ["succeeded", 1, 1, 1]);
  assert.equal((await worker.events("run"))[0].uncertain_writes, 1);
});

testBoth("a copy of a claim that arrives after it was given up for lost claims nothing", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  await enqueueHttp();

  // The copy lands just after the close, when the job is still there for it to take.
  const tick = await worker.tick({}, { faults: [{ fault: "lateCommit", sql: CLAIM, times: 1, afterCalls: 1 }] });

  assert.deepEqual([tick.error, tick.faults], [undefined, 1]);
  assert.deepEqual([await db.states(), await db.count("d1q_claims")], [{ succeeded: 1 }, 0]);
  assert.equal(receiver.requests.length, 1);
});

for (const fault of ["drop", "lostReply", "lateCommit"]) {
  testBoth(`effects commit once, in the same tick, after a ${fault} of their batch`, async (t) => {
    const { worker, db, enqueueSql } = await start(t);
    await enqueueSql();

    const tick = await worker.tick({}, { faults: [{ fault, sql: EFFECT, times: 1 }] });

    assert.deepEqual([tick.error, tick.faults], [undefined, 1]);
    assert.deepEqual([await db.states(), await db.count("effects")], [{ succeeded: 1 }, 1]);
  });
}

testBoth("an outage fails the tick and logs unknown_write, and a later tick finishes the job", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  const id = await enqueueHttp();

  const tick = await worker.tick({}, { faults: [{ fault: "lostReply", sql: "RETURNING claim_token", times: 1 }, { fault: "drop", fromCall: 2 }] });

  const [{ operation }] = await worker.events("unknown_write");
  assert.ok(tick.error.includes(`write ${operation} is unknown`), tick.error);
  assert.deepEqual([await db.value("SELECT claimed_by FROM d1q_claims"), receiver.requests.length], [operation, 0]);

  await db.expireLeases();
  await worker.drain();
  const job = await db.job(id);
  assert.deepEqual([job.state, job.attempts, receiver.requests.length], ["succeeded", 1, 1]);
});

testBoth("a restore ends a live run, though its claim is still in the database", async (t) => {
  const { worker, db, receiver, enqueueHttp } = await start(t);
  receiver.respond = () => HOLD;
  const id = await enqueueHttp();
  const run = worker.tick({ D1Q_LEASE_MS: "4000" });
  const request = await receiver.received("/hook");
  const restore = await snapshot(db);
  const position = () => db.value("SELECT seq FROM d1q_runs");
  const restoredTo = await position();
  await until("a heartbeat", async () => (await position()) > restoredTo);

  await restore();
  request.reply();

  assert.match((await run).error, /restored during this run/);
  const job = await db.job(id);
  assert.deepEqual([job.state, job.result, await db.count("d1q_claims")], ["pending", null, 1]);
});
