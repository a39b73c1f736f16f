import assert from "node:assert/strict";
import { test } from "node:test";
import { checkouts, WITH_CHECKOUT } from "./support/checkout.mjs";
import { sqlBlocks } from "./support/docs.mjs";
import { HOLD, startWorker, until } from "./support/harness.mjs";

const PAGE = "docs/runbook.md";
const EXAMPLE_OPERATION = "019b76daa8004f1c9e0a7d2b3c58.2";
const NAP = { kind: "sleep", payload: { ms: 0 } };

async function start(t, options) {
  const { worker, db, receiver } = await startWorker(t, options);
  /** The rows of each statement under a heading, with a reader's own value in place of the page's example. */
  async function ask(heading, example = "", value = "") {
    const [block] = sqlBlocks(PAGE, heading);
    const answers = await db.batch(block.map(([sql]) => [sql.replace(example, value)]));
    return answers.map(({ results }) => results);
  }
  return {
    worker,
    db,
    receiver,
    ask,
    row: async (...question) => (await ask(...question))[0][0],
    webhook: (path, columns) => db.enqueue({ kind: "http", payload: { url: receiver.url(path) }, ...columns }),
  };
}

function insertJobs(db, count, columns, values) {
  return db.sql(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${count})
    INSERT INTO d1q_jobs (${columns}) SELECT ${values} FROM n`);
}

test("an operator learns why each job has not run", async (t) => {
  const { worker, db, receiver, row, webhook } = await start(t);
  receiver.respond = () => HOLD;
  await db.sql("INSERT INTO d1q_queues (name, paused, max_running) VALUES ('held', 1, NULL), ('narrow', 0, 1)");
  const jobs = {
    claimed: await webhook("/slow", { queue: "narrow", serial_key: "line" }),
    limited: await db.enqueue({ ...NAP, queue: "narrow" }),
    blocked: await db.enqueue({ ...NAP, serial_key: "line" }),
    paused: await db.enqueue({ ...NAP, queue: "Held" }),
    "not due": await db.enqueue({ ...NAP, run_at: "2200-01-01" }),
    due: await db.enqueue({ kind: "unhandled" }),
    cancelled: await db.enqueue({ ...NAP, state: "cancelled" }),
  };
  const run = worker.tick();
  const request = await receiver.received("/slow");
  const explain = (id) => row("A job has not run", "id = 7", `id = ${id}`);

  for (const [why, id] of Object.entries(jobs)) assert.equal((await explain(id)).why, why);
  assert.equal((await explain(jobs.blocked)).blocked_by, jobs.claimed);
  request.reply();
  await run;
});

for (const [remedy, review] of [["Send the event", '{"by":"ada"}'], ["End a wait early", "null"]]) {
  test(`an operator finds the step that a job waits for, and "${remedy}" lets it finish`, async (t) => {
    const { worker, db, receiver, ask, row } = await start(t, WITH_CHECKOUT);
    const id = await (await checkouts({ db, receiver })).order("order-1");
    await db.sql("INSERT INTO d1q_events (job_key, type) VALUES ('order-1', 'reveiw')");
    await worker.tick();
    const thisJob = ["id = 7", `id = ${id}`];

    assert.equal((await row("A job has not run", ...thisJob)).why, "step");
    const [[step], [event]] = await ask("A job waits for a step", ...thisJob);
    assert.deepEqual([step.name, step.sort, step.wakes, step.event_type, event.type], ["review", "event", null, "review", "reveiw"]);
    await ask(remedy, ...thisJob);
    await worker.drain();

    assert.equal(await db.value("SELECT review FROM outcomes"), review);
  });
}

test("an operator tells a queue that never ticked from one that stopped", async (t) => {
  const { worker, db, row } = await start(t);
  const silence = async () => (await row("Health says never or stopped")).seconds_since_tick;
  assert.equal(await silence(), null);

  await worker.tick();
  await db.sql("UPDATE d1q_totals SET last_tick_at = last_tick_at - 3600000");

  assert.equal(Math.round((await silence()) / 3600), 1);
});

test("an operator finds the job that dying runs hold, and one statement brings it back once given up", async (t) => {
  const { worker, db, receiver, ask, webhook } = await start(t);
  receiver.respond = () => HOLD;
  const id = await webhook("/deadly");
  await db.enqueue({ ...NAP, state: "failed", error: "HTTP 410" });
  let suspects;
  await until("the job to be given up", async () => {
    const sent = receiver.requests.length;
    let hasEnded = false;
    const run = worker.tick().then(() => (hasEnded = true));
    await until("the run to end or start the job", () => hasEnded || receiver.requests.length > sent);
    await worker.kill();
    await run;
    await db.expireLeases();
    await db.sql("UPDATE d1q_runs SET alive_until = 0");
    const [, held] = await ask("Health says dying");
    if (held.length > 0) suspects = held;
    return (await db.job(id)).state === "failed";
  });

  const [runs] = await ask("Health says dying");
  assert.deepEqual(new Set(runs.map(({ status }) => status)), new Set(["ended", "dead"]));
  assert.deepEqual(suspects, [{ job_id: id, kind: "http", started: 1 }]);

  receiver.respond = () => ({});
  await ask("Bring back the jobs that were given up");
  await worker.drain();
  assert.deepEqual([(await db.job(id)).state, await db.states()], ["succeeded", { succeeded: 1, failed: 1 }]);
});

test("a large backlog hides no other, and is dropped in slices", async (t) => {
  const { db, ask } = await start(t);
  await insertJobs(db, 1200, "kind", "'http'");
  await db.enqueue({ kind: "http", queue: "mail" });
  await db.enqueue({ kind: "htttp", run_at: Date.now() - 7_200_000 });
  await db.enqueue({ kind: "later", run_at: "2200-01-01" });
  await db.sql("INSERT INTO d1q_queues (name, paused) VALUES ('mail', 1)");

  const [lanes] = await ask("Health says lagging, or there is a backlog");

  assert.deepEqual(lanes.map(({ kind, queue, jobs, waited_s, paused }) => [kind, queue, jobs, Math.round(waited_s / 3600), paused]), [
    ["http", "default", 1000, 0, null],
    ["http", "mail", 1, 0, 1],
    ["htttp", "default", 1, 2, null],
  ]);
  for (const dropped of [500, 500, 200, 0]) assert.equal((await ask("Drop a backlog"))[0].length, dropped);
  assert.deepEqual(await db.states(), { cancelled: 1200, pending: 3 });
});

test("a retry of failed jobs leaves an unknown one to a person, whose decision frees its follower", async (t) => {
  const { worker, db, receiver, ask, webhook } = await start(t);
  receiver.respond = ({ path }, nth) => (path === "/charge" ? HOLD : { status: nth === 1 ? 410 : 200 });
  const gone = await webhook("/gone");
  const charge = await webhook("/charge", { max_attempts: 1, timeout_ms: 50, group_key: "order" });
  await db.enqueue({ ...NAP, after_group: "order" });
  await worker.drain({}, { leaving: 1 });

  const listed = await ask("Jobs failed or are unknown");
  assert.deepEqual(listed.map((jobs) => jobs.map(({ id }) => id)), [[gone], [charge]]);
  assert.deepEqual(await ask("Retry failed jobs"), [[{ id: gone }]]);
  assert.deepEqual(await ask("Decide an unknown job", "id = 7", `id = ${charge}`), [[{ id: charge }]]);
  await worker.drain();

  assert.deepEqual(await db.states(), { succeeded: 3 });
});

test("the day's count explains a tick that claims nothing, and starts again the next day", async (t) => {
  const { worker, db, row } = await start(t);
  const written = async () => (await row("The day's writes are spent")).written_today;
  await insertJobs(db, 100, "kind, payload", `'sleep', '{"ms": 0}'`);

  await worker.tick({ D1Q_DAILY_WRITES: "100" });

  assert.ok((await db.states()).pending > 0);
  assert.ok((await written()) >= 90, `${await written()} rows`);
  await db.sql("UPDATE d1q_totals SET day = day - 1");
  assert.equal(await written(), 0);
});

test("making room deletes only jobs that nobody still needs", async (t) => {
  const { db, ask } = await start(t);
  for (const state of ["pending", "succeeded", "failed", "cancelled", "unknown"]) await db.enqueue({ ...NAP, state });
  await db.enqueue({ ...NAP, state: "succeeded", group_key: "import" });

  await ask("The database is full");

  assert.deepEqual(await db.states(), { pending: 1, failed: 1, unknown: 1, succeeded: 1 });
});

// A tick claims in its second call.
for (const [outcome, faults] of [
  ["applied", [{ fault: "lostReply", call: 2 }]],
  ["not applied", [{ fault: "drop", call: 2 }, { fault: "lostReply", call: 3 }]],
  ["not seen", []],
]) {
  test(`an unknown write is looked up as ${outcome}`, async (t) => {
    const { worker, db, row } = await start(t);
    await db.enqueue(NAP);
    await worker.tick({}, { faults: [...faults, { fault: "drop", fromCall: 2 }] });
    const [{ operation }] = await worker.events("unknown_write");

    assert.deepEqual(await row("The log has unknown_write", EXAMPLE_OPERATION, operation), { outcome });
    assert.equal(await db.count("d1q_claims"), outcome === "applied" ? 1 : 0);
  });
}

test("an operator tells a bad schedule from one whose job is stuck", async (t) => {
  const { worker, db, row } = await start(t);
  await db.sql(`INSERT INTO d1q_schedules (name, cron, kind, skip_if_pending, next_at)
    VALUES ('digest', '@yearly', 'unhandled', 1, unixepoch()), ('typo', '61 * * * *', 'sleep', 0, NULL)`);
  await worker.tick();

  const stuck = await row("A schedule does not fire");
  assert.deepEqual([stuck.error, stuck.last_job, stuck.last_state], [null, 1, "pending"]);
  assert.match(stuck.next_utc, /-01-01 00:00:00$/);
  assert.match((await row("A schedule does not fire", "digest", "typo")).error, /cron/);
});

test("no statement of the runbook reads through a large table", async (t) => {
  const { db } = await start(t);
  const MANY = 10_000;
  await insertJobs(db, MANY, "kind, state, finished_at, finished_promptly_at", "'http', 'succeeded', i, i");
  await insertJobs(db, MANY, "kind", "'http'");
  await insertJobs(db, MANY, "kind, run_at", "'http', '2200-01-01'");
  await insertJobs(db, MANY, "kind, state, finished_at", "'http', 'unknown', i");
  await insertJobs(db, 600, "kind, state, finished_at", "'http', 'failed', i");
  await db.sql("INSERT INTO d1q_runs (id, seq, source, started_at, alive_until) SELECT id, 1, 'cron', 0, 0 FROM d1q_jobs");
  await db.sql("INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until) SELECT id, 'run.1', 1, 0 FROM d1q_jobs");
  await db.sql("INSERT INTO d1q_schedules (name, last_slot) SELECT iif(id = 1, 'digest', id), 1 FROM d1q_jobs");

  for (const statement of sqlBlocks(PAGE).flat()) {
    const [{ meta }] = await db.batch([statement]);
    assert.ok(meta.rows_read < MANY, `${meta.rows_read} rows read by ${statement}`);
  }
});
