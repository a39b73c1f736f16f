import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launchChromium, skip, startDashboard, TOKEN } from "./support/browser.mjs";

const NAP = { kind: "sleep", payload: { ms: 0 } };
const link = (scope, name) => scope.getByRole("link", { name, exact: true });
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const notice = (page, text) => page.locator(".notice", { hasText: text });
const series = (count) => `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;

/** Runs `gap_s` apart, from now backwards. */
const insertRuns = (db, count, gap_s, endedAt, report) =>
  db.sql(`${series(count)} INSERT INTO d1q_runs (id, seq, source, started_at, alive_until, ended_at, report)
    SELECT printf('%012x%016x', at, i), 2, 'wake', at, at + 1, ${endedAt}, ?
    FROM (SELECT i, (unixepoch() - ${gap_s} * i) * 1000 AS at FROM n)`, JSON.stringify(report));

describe("the overview, in Chromium", { skip }, () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  test("an operator learns that cron stopped 14 minutes ago, and of each other cause", async (t) => {
    const { page, db, worker, enter, open } = await startDashboard(t, browser, { vars: { D1Q_DAILY_WRITES: "5000" } });
    await db.sql("INSERT INTO d1q_schedules (name, cron, kind) VALUES ('mistyped', '0 25 * * *', 'sleep')");
    await worker.tick();
    await enter();
    await link(notice(page, "1 schedule cannot fire"), "See schedules").waitFor();
    await db.sql("DELETE FROM d1q_schedules");
    await press(page, "Refresh");
    await notice(page, "Healthy").waitFor();

    await db.enqueue(NAP);
    for (const [change, undo, title, target, heading] of [
      ["INSERT INTO d1q_queues (name, paused) VALUES ('default', 1)", "DELETE FROM d1q_queues", "Jobs are held by a pause", "See queues", "Queues"],
      ["UPDATE d1q_totals SET rows_written = 5000", "UPDATE d1q_totals SET rows_written = 0", "writes are spent", "See the jobs that wait", "Jobs"],
      ["UPDATE d1q_totals SET last_tick_at = last_tick_at - 14 * 60000", "SELECT 1", "No tick for 14 min", "See runs", "Runs"],
    ]) {
      await db.sql("DELETE FROM d1q_runs");
      await db.sql(change);
      await press(page, "Refresh");
      await notice(page, title).waitFor();
      assert.equal(await page.locator(".notice").count(), 1, title);
      await link(notice(page, title), target).click();
      await page.getByRole("heading", { name: heading, exact: true }).waitFor();
      await db.sql(undo);
      await open();
      await notice(page, /Healthy|No tick/).waitFor();
    }
  });

  test("ticks that fail show D1's error, as text", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser);
    await db.enqueue(NAP);
    await db.sql("CREATE TRIGGER broken BEFORE INSERT ON d1q_claims BEGIN SELECT raise(ABORT, '<b>out of order'); END");
    for (let tick = 0; tick < 3; tick++) await worker.tick();
    await enter();
    assert.match(await notice(page, "Runs keep failing").textContent(), /<b>out of order/);
  });

  test("a bad setting is named, but only to those who have the token", async (t) => {
    const { page, worker, enter } = await startDashboard(t, browser, { vars: { D1Q_CONCURRENCY: "many" } });
    await enter();
    assert.match(await page.getByRole("alert").textContent(), /D1Q_CONCURRENCY/);
    const [health, api] = [await worker.request("/health"), await worker.request("/api/overview")];
    assert.deepEqual([health.status, health.body, api.status], [503, '{"status":"settings"}', 401]);
  });

  test("an operator tells which kind fails, which is slow, and whether a backlog of 20,000 shrinks", async (t) => {
    const { page, db, worker, receiver, enter } = await startDashboard(t, browser);
    receiver.respond = () => ({ status: 400 });
    await db.enqueue({ kind: "sleep", payload: { ms: 300 } });
    const id = await db.enqueue({ kind: "http", payload: { url: receiver.url("/hook") } });
    await worker.drain();
    await db.sql(`${series(20_000)} INSERT INTO d1q_jobs (kind) SELECT 'mail' FROM n`);
    await enter();
    const [backlog, kinds] = ["Backlog", "Kinds"].map((name) => page.getByRole("region", { name }));
    await backlog.getByText(/^Growing by about 6,66\d a minute/).waitFor();
    const cell = (kind, title) => kinds.locator("tr", { hasText: kind }).locator(`[data-title="${title}"]`);
    assert.match(await cell("sleep", "Mean time").textContent(), /^([3-9]\d\d ms|[\d.]+ s)$/);
    assert.equal(await cell("sleep", "Failed").textContent(), "0");

    // Ten minutes on, runs have been ending 600 jobs a minute.
    await db.sql("UPDATE d1q_jobs SET created_at = created_at - 600000");
    await insertRuns(db, 300, 10, "at + 1", { succeeded: 100, kinds: { mail: { succeeded: 100, retried: 0, failed: 0, unknown: 0 } } });
    await press(page, "Refresh");
    await backlog.getByText(/^Shrinking by about [56]\d\d a minute/).waitFor();
    for (const [path, most] of [["/api/overview", 8000], ["/api/kinds", 2000]]) {
      const { rowsRead } = await worker.request(path, { headers: { authorization: `Bearer ${TOKEN}` } });
      t.diagnostic(`${path}: ${rowsRead} rows`);
      assert.ok(rowsRead <= most, `${path} read ${rowsRead} rows`);
    }

    await link(cell("http", "Failed"), "1").click();
    await page.getByRole("link", { name: `#${id} http` }).waitFor();
  });

  test("dead runs are marked as a bound, unknown jobs are plotted, and a dead runner is not at work", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await insertRuns(db, 58, 50, "NULL", { unknown: 1 });
    await db.sql(`INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until) SELECT 1, max(id) || '.1', 1, 9e12 FROM d1q_runs`);
    await db.sql("UPDATE d1q_runs SET runner = 0");
    await enter();
    await link(page, "58").waitFor();
    await page.getByText("58 unknown").waitFor();
    await page.getByText("1 left by runs that died").waitFor();
    assert.equal(await page.locator(".facts div", { hasText: "Runners at work" }).locator("dd").textContent(), "none");
    assert.ok((await page.locator("rect.unknown").count()) > 0);

    await insertRuns(db, 292, 1, "at", {});
    await press(page, "Refresh");
    await link(page, /^\d+\+$/).waitFor();
  });

  test("an empty overview says how to begin, fits 320 px, and follows the run that it starts", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser, { context: { viewport: { width: 320, height: 640 } } });
    await enter();
    const step = page.getByRole("region", { name: "First step" });
    await step.waitFor();
    await db.enqueue(NAP);
    const { x, width } = await link(page, "Runs").boundingBox();
    assert.ok(x + width <= 320);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 320);

    // The front waits for a request's background work, so this run's claim stands in for one that is still going.
    await db.sql("INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until) VALUES (99, 'run.1', 1, 9e12)");
    await press(page, "Start a run");
    await step.waitFor({ state: "detached" });
    await link(page, "Running 1").waitFor();
    await db.sql("DELETE FROM d1q_claims");
    // Sooner than the poll of once a minute.
    await link(page, "Running 0").waitFor({ timeout: 45_000 });
    assert.deepEqual(await db.states(), { succeeded: 1 });
  });
});
