// Runs the manual's recipes for undos, branches and progress as they are written, on workerd.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Receiver } from "../../rig/receiver.ts";
import { launchChromium, skip } from "./support/browser.mjs";
import { bundle } from "./support/bundle.mjs";
import { codeBlocks, namedBlock, sqlBlocks } from "./support/docs.mjs";
import { HOLD, ROOT, snapshot, startWorker, until } from "./support/harness.mjs";

const DIR = join(ROOT, "target/step-recipes");

/** Builds a Worker from a page's named examples, and gives the function that starts it. */
function recipe(page, ...names) {
  mkdirSync(DIR, { recursive: true });
  for (const name of names) writeFileSync(join(DIR, name), namedBlock(page, name));
  const contents = `import { workerOf } from ${JSON.stringify(join(import.meta.dirname, "support/recipe-worker.js"))};
    ${names.map((name, n) => `import * as file${n} from "./${name}";`).join("\n")}
    export default workerOf({ ${names.map((_, n) => `...file${n}`)} });`;
  const buildDir = bundle(`recipe-${names[0]}`, { stdin: { contents, resolveDir: DIR } });
  return async (t) => {
    const partners = await Receiver.start();
    t.after(() => partners.stop());
    return { ...(await startWorker(t, { buildDir, vars: { PARTNERS: partners.url("/") } })), partners };
  };
}

const startShop = recipe("docs/undo.md", "order.ts", "recharge.ts");
const startAgent = recipe("docs/branches.md", "agent.ts");
const startAlbum = recipe("docs/branches.md", "album.ts");
const startImports = recipe("docs/progress.md", "imports.ts");

const PAID = ["STOCK.request 1", "BANK.request 2"];
const SHIP_FAILS = Array(3).fill("CARRIER.request 3");
const TAKEN_BACK = ["BANK.takeBack 2", "STOCK.takeBack 1"];
const AGAIN = ["STOCK.request 4", "BANK.request 5", "CARRIER.request 6"];

async function placeOrder(t, { key = "order:7", down = [] } = {}) {
  const { worker, db, partners } = await startShop(t);
  const broken = new Set(down);
  partners.respond = ({ path }) => (broken.has(path.slice(1)) ? { status: 503, body: "down" } : {});
  const id = await db.enqueue({ kind: "order", payload: { id: 7 }, idempotency_key: key });
  return {
    worker,
    db,
    partners,
    broken,
    id,
    state: async () => (await db.job(id)).state,
    setState: (state) => db.sql("UPDATE d1q_jobs SET state = ? WHERE id = ?", state, id),
    /** Each request so far, with a number for its key. */
    requests() {
      const keys = partners.requests.map(({ body }) => JSON.parse(body).at(-1));
      return partners.requests.map(({ path }, n) => `${path.slice(1)} ${[...new Set(keys)].indexOf(keys[n]) + 1}`);
    },
    /** The rows of the first statement under a heading, with an id in place of the page's own. */
    async follow(page, heading, example = "", value = "") {
      return (await db.batch(sqlBlocks(page, heading)[0].map(([sql]) => [sql.replace(example, value)])))[0].results;
    },
  };
}

test("an order that ships is not undone", async (t) => {
  const { worker, db, requests } = await placeOrder(t);
  await worker.drain();

  assert.deepEqual([requests(), await db.states()], [[...PAID, "CARRIER.request 3"], { succeeded: 1 }]);
});

for (const by of ["code", "SQL"]) {
  test(`an order that cannot ship is refunded and released, and a retry by ${by} starts it under new keys`, async (t) => {
    const { worker, broken, state, requests, follow } = await placeOrder(t, { down: ["CARRIER.request"] });
    await worker.drain();
    assert.deepEqual([await state(), requests()], ["failed", [...PAID, ...SHIP_FAILS, ...TAKEN_BACK]]);

    broken.clear();
    if (by === "SQL") await follow("docs/undo.md", "Retry from a step");
    else assert.equal((await worker.request("/recharge")).status, 200);
    await worker.drain();

    assert.deepEqual([await state(), requests().slice(7)], ["succeeded", AGAIN]);
  });
}

test("an order that is cancelled by SQL after its charge is undone, though its step is still at work", async (t) => {
  const { worker, partners, setState, requests } = await placeOrder(t);
  partners.respond = ({ path }) => (path === "/CARRIER.request" ? HOLD : {});
  const run = worker.tick();
  const shipping = await partners.received("/CARRIER.request");
  await setState("cancelled");
  await worker.tick();
  assert.deepEqual(requests(), [...PAID, "CARRIER.request 3"]);

  shipping.reply();
  await run;
  await worker.drain();

  assert.deepEqual(requests().slice(3), TAKEN_BACK);
});

test("a retry from the charge, before any undo has run, refunds it and keeps the reservation", async (t) => {
  const { worker, partners, setState, state, requests } = await placeOrder(t);
  partners.respond = ({ path }, nth) => (path === "/CARRIER.request" && nth === 1 ? HOLD : {});
  const run = worker.tick();
  const shipping = await partners.received("/CARRIER.request");
  await setState("unknown");
  shipping.reply();
  await run;

  await worker.request("/recharge");
  await worker.drain();

  assert.deepEqual([await state(), requests().slice(3)], ["succeeded", ["BANK.takeBack 2", "BANK.request 4", "CARRIER.request 5"]]);
});

test("an operator finds the failed undo that holds a retry up, and records it", async (t) => {
  const { worker, db, broken, id, state, setState, requests, follow } = await placeOrder(t, { down: ["CARRIER.request", "BANK.takeBack"] });
  await until("the refund to be enqueued", async () => (await worker.tick(), db.value("SELECT id FROM d1q_jobs WHERE kind = 'refund'")));
  await db.sql("UPDATE d1q_jobs SET max_attempts = 2 WHERE kind = 'refund'");
  await worker.drain();
  assert.equal(requests().at(-1), "STOCK.takeBack 1");
  broken.clear();
  await setState("pending");
  await worker.tick();

  const thisJob = ["id = 7", `id = ${id}`];
  const [{ why, blocked_by }] = await follow("docs/runbook.md", "A job has not run", ...thisJob);
  const [undo, ...others] = await follow("docs/runbook.md", "A retry waits for an undo", ...thisJob);
  assert.deepEqual([why, blocked_by, undo.step, undo.state, others], ["undoing", undo.id, "charge", "failed", []]);
  await follow("docs/runbook.md", "Record an undo that you did by hand", "id = 8", `id = ${undo.id}`);
  await worker.drain();

  assert.deepEqual([await state(), requests().slice(-3)], ["succeeded", AGAIN]);
});

test("making room in a full database spares a cancelled job that is yet to be undone", async (t) => {
  const { worker, setState, requests, follow } = await placeOrder(t, { down: ["CARRIER.request"] });
  await worker.tick({ D1Q_BACKOFF_MS: "600000" });
  await setState("cancelled");
  await follow("docs/runbook.md", "The database is full");
  await worker.drain();

  assert.deepEqual(requests().slice(-2), TAKEN_BACK);
});

test("a step that an operator records as having taken effect keeps its undo", async (t) => {
  const { worker, db, setState, requests, follow } = await placeOrder(t, { key: "order-1", down: ["BANK.request", "CARRIER.request"] });
  await worker.tick({ D1Q_BACKOFF_MS: "600000" });
  await setState("unknown");
  await follow("docs/restore.md", "A step took effect");
  await follow("docs/restore.md", "No other step did");
  await worker.drain();

  assert.deepEqual(requests(), [...PAID, ...SHIP_FAILS, ...TAKEN_BACK]);
  assert.equal(await db.value("SELECT undoes ->> 'value' FROM d1q_jobs WHERE kind = 'refund'"), "receipt-1");
});

test("after a restore, an order that was refunded since is cancelled, and its undos repeat under their keys", async (t) => {
  const { worker, db, broken, setState, state, requests, follow } = await placeOrder(t, { key: "order-3", down: ["CARRIER.request"] });
  const undoKeys = () => db.values("SELECT idempotency_key FROM d1q_jobs WHERE undoes IS NOT NULL ORDER BY id");
  await worker.tick({ D1Q_BACKOFF_MS: "600000" });
  const restore = await snapshot(db);
  await setState("cancelled");
  await worker.drain();
  const saved = await follow("docs/restore.md", "Undos", "2027", "2001");
  const keys = await undoKeys();
  assert.deepEqual(saved.map(({ job_key, step }) => [job_key, step]), [["order-3", "charge"], ["order-3", "reserve"]]);

  await restore();
  broken.clear();
  await follow("docs/restore.md", "A step was undone");
  await worker.drain();

  assert.deepEqual([await state(), requests().slice(3), await undoKeys()], ["cancelled", [...TAKEN_BACK, ...TAKEN_BACK], keys]);
});

test("an agent that nobody stops takes all its turns", async (t) => {
  const { worker, db, partners } = await startAgent(t);
  partners.respond = (_, nth) => ({ body: nth < 3 ? `turn ${nth}` : "DONE" });
  const id = await db.enqueue({ kind: "agent", payload: { task: "plan" } });
  await worker.tick();

  assert.deepEqual(JSON.parse((await db.job(id)).result), { winner: "finished", turns: ["plan", "turn 1", "turn 2", "DONE"] });
});

test("an agent that is told to stop during a turn keeps that turn and finishes no other", async (t) => {
  const { worker, db, partners } = await startAgent(t);
  partners.respond = (_, nth) => (nth === 1 ? { body: "turn 1" } : HOLD);
  const id = await db.enqueue({ kind: "agent", payload: { task: "plan" }, idempotency_key: "chat" });
  const run = worker.tick();
  const second = await partners.received("/MODEL.reply", 2);

  await worker.request("/stop?key=chat");
  second.reply({ body: "turn 2" });
  await run;

  assert.deepEqual(JSON.parse((await db.job(id)).result), { winner: "stopped", turns: ["plan", "turn 1", "turn 2"] });
  assert.equal(partners.requests.length, 2);
});

test("an album has at most 20 children under way, and their results come in the images' order", async (t) => {
  const { worker, db, partners } = await startAlbum(t);
  const images = Array.from({ length: 50 }, (_, n) => `image-${n}`);
  const underWay = [];
  partners.respond = async ({ body }) => {
    underWay.push(await db.value("SELECT count(*) FROM d1q_jobs WHERE kind = 'thumbnail' AND state = 'pending'"));
    return { body: `small ${JSON.parse(body)[0]}` };
  };
  const id = await db.enqueue({ kind: "album", payload: { images }, queue: "albums" });
  await worker.drain();

  assert.deepEqual(JSON.parse((await db.job(id)).result), images.map((image) => `small ${image}`));
  assert.deepEqual([Math.max(...underWay), underWay.length], [20, 50]);
  assert.deepEqual(await db.values("SELECT DISTINCT queue FROM d1q_jobs WHERE kind = 'thumbnail'"), ["default"]);
});

test("children outlive a failed parent, until it is cancelled", async (t) => {
  const { worker, db } = await startAlbum(t);
  await db.sql("INSERT INTO d1q_queues (name, paused) VALUES ('default', 1)");
  const id = await db.enqueue({ kind: "album", payload: { images: ["a", "b"] }, queue: "albums" });
  await worker.tick();
  await db.sql("UPDATE d1q_jobs SET state = 'failed' WHERE payload ->> 'image' = 'a'");
  await worker.drain({}, { leaving: 1 });
  assert.deepEqual(await db.states(), { failed: 2, pending: 1 });

  await db.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = ?", id);
  await worker.tick();

  assert.deepEqual(await db.states(), { failed: 1, cancelled: 2 });
});

test("a browser shows an import's progress while it runs", { skip }, async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const { worker, partners } = await startImports(t);
  partners.respond = (_, page) => (page === 3 ? HOLD : {});
  // The rig answers a request only once its wake has ended, so a tick runs the job here.
  const site = await Receiver.start(({ path, method }) =>
    path.startsWith("/imports")
      ? worker.request(path, { method, vars: { D1Q_PAUSED: "true" } })
      : { headers: { "content-type": "text/html" }, body: codeBlocks("html", "docs/progress.md")[0] },
  );
  t.after(() => site.stop());
  const page = await browser.newPage();
  const shown = async () => `${await page.locator("output").textContent()} ${await page.locator("progress").getAttribute("value")}`;
  const shows = (text) => until(`the page to show ${text}`, async () => (await shown()) === text);

  await page.goto(site.url("/"));
  await shows("pending 0");
  const run = worker.tick();
  await shows("pending 50");
  (await partners.received("/CATALOG.importPage", 3)).reply();
  await run;
  await shows("succeeded 100");

  assert.equal((await worker.request("/imports?id=another")).status, 404);
});
