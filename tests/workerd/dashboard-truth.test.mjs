// What the overview says while runners die, jobs hang and backlogs grow.
import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { launchChromium, skip, startDashboard, TOKEN } from "./support/browser.mjs";
import { HOLD, ROOT, until } from "./support/harness.mjs";
import { createProject, OFFLINE } from "./support/project.mjs";

const NAP = { kind: "sleep", payload: { ms: 0 } };
const RUNNERS = { runners: "D1qRunner", vars: { D1Q_MAX_RUNS: "4" } };
const headers = { authorization: `Bearer ${TOKEN}` };
const link = (scope, name) => scope.getByRole("link", { name, exact: true });
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const notice = (page, text) => page.locator(".notice", { hasText: text });
const cell = (page, kind, title) => page.getByRole("region", { name: "Kinds" }).locator("tr", { hasText: kind }).locator(`[data-title="${title}"]`);
const series = (count) => `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
const health = async (worker) => JSON.parse((await worker.request("/health")).body).status;
const insertHooks = (db, count, queue, url) =>
  db.sql(`${series(count)} INSERT INTO d1q_jobs (kind, queue, payload) SELECT 'http', ?, json_object('url', ?) FROM n`, queue, url);

describe("the overview's truthfulness, in Chromium", { skip }, () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  test("a job that keeps killing its runner is named, though other work ends well", async (t) => {
    const { page, db, worker, receiver, enter } = await startDashboard(t, browser, RUNNERS);
    receiver.respond = ({ path }) => (path === "/poison" && receiver.requestsTo(path).length <= 5 ? HOLD : {});
    await db.enqueue({ kind: "http", payload: { url: receiver.url("/poison") } });
    for (let starts = 1; starts <= 5; starts++) {
      await worker.tick();
      await until(`start ${starts}`, () => receiver.requestsTo("/poison").length >= starts);
      await worker.restart();
    }
    await db.enqueue(NAP);
    await worker.drain();

    await enter();
    assert.match(await notice(page, "Runs keep dying").textContent(), /3 runs died with only a job of http at work/);
    assert.equal(await notice(page, "Healthy").count(), 0);
    assert.deepEqual([await cell(page, "http", "Crashes").innerText(), await cell(page, "sleep", "Crashes").innerText()], ["4\n3 alone", "0"]);
    assert.equal(await cell(page, "http", "Fetches").innerText(), "1");
    assert.equal(await health(worker), "dying");
  });

  test("after runners restart, only jobs at work are running, and a kind that hangs says for how long", async (t) => {
    const { page, db, worker, receiver, enter } = await startDashboard(t, browser, RUNNERS);
    receiver.respond = () => HOLD;
    // Under a limit, a dead run's jobs keep their leases.
    await db.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('limited', 12)");
    await insertHooks(db, 12, "limited", receiver.url("/limited"));
    await worker.tick();
    await until("12 starts", () => receiver.requests.length === 12);
    await db.sql("UPDATE d1q_claims SET claimed_at = claimed_at - 240000");
    await enter();
    await link(page, "Running 12").waitFor();
    assert.match(await cell(page, "http", "Running").innerText(), /^12\n12 over 1 min\noldest 4 min/);

    await worker.restart();
    await until("the runs to be buried", async () => {
      await worker.tick();
      return (await db.value("SELECT count(*) FROM d1q_claims WHERE claimed_by GLOB '*.death'")) === 12;
    });
    await press(page, "Refresh");
    await link(page, "Running 0").waitFor();
    await page.getByText("12 left by runs that died").waitFor();
    await notice(page, /\d runs died in the last 15 minutes/).waitFor();

    await insertHooks(db, 8, "default", receiver.url("/free"));
    await worker.tick();
    await until("8 starts", () => receiver.requestsTo("/free").length === 8);
    // A run claims ahead only after quick jobs, so these stand in for that.
    await db.sql(`${series(7)} INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until, claimed_at, kind)
      SELECT 100 + i, claimed_by, 1, lease_until, claimed_at, kind FROM n, (
        SELECT * FROM d1q_claims WHERE queue = 'default' GROUP BY substr(claimed_by, 1, 28) HAVING count(*) = 5)`);
    await press(page, "Refresh");
    await link(page, "Running 8").waitFor();
    await page.getByText("7 claimed ahead").waitFor();
    await page.getByText(/^\d, with 8 jobs$/).waitFor();
    const { body } = await worker.request("/metrics", { headers });
    const held = ["at_work", "ahead", "stranded"].map((status) => new RegExp(`d1q_claims{status="${status}"} (\\d+)`).exec(body)?.[1]);
    assert.deepEqual(held, ["8", "7", "12"]);
  });

  test("500 new schedules that ticks on Free have yet to reach are overdue", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser, { vars: { D1Q_PLAN: "free" } });
    await db.sql(`${series(500)} INSERT INTO d1q_schedules (name, cron, kind, payload, next_at)
      SELECT 's' || i, '0 0 1 1 *', 'sleep', '{"ms": 0}', unixepoch() - 3600 FROM n`);
    await worker.tick();
    await enter();
    await link(notice(page, "A schedule is overdue"), "See schedules").waitFor();
    assert.equal(await health(worker), "schedules");
  });

  test("a runner's jobs are plotted by the minute in which they ended, not that in which its run began", async (t) => {
    const { page, db, worker, receiver, enter } = await startDashboard(t, browser, RUNNERS);
    receiver.respond = () => HOLD;
    await insertHooks(db, 3, "default", receiver.url("/hook"));
    await worker.tick();
    await until("3 starts", () => receiver.requests.length === 3);
    await db.sql("UPDATE d1q_runs SET started_at = started_at - 600000");
    for (const request of receiver.requests) request.reply();
    await until("the jobs", async () => (await db.states()).succeeded === 3);

    await enter();
    const bars = page.locator("rect.succeeded");
    await bars.first().waitFor();
    await page.getByText("3 succeeded").waitFor();
    const places = await bars.evaluateAll((all) => all.map((bar) => Math.floor(bar.getAttribute("x"))));
    assert.ok(places.every((place) => place >= 58), `the bars are at ${places} of 60`);
  });

  test("a backlog of 20,000 in three queues is counted when asked, in about a row each", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser, { vars: { D1Q_PLAN: "free" } });
    await db.sql(`${series(20_000)} INSERT INTO d1q_jobs (kind, queue) SELECT 'mail', 'q' || (i % 3) FROM n`);
    await enter();
    await link(page, "Ready 1,000+").waitFor();
    await press(page, "Count all");
    await page.getByText(/^At [\d:]+: 20,000 ready, 0 scheduled/).waitFor();
    const { rowsRead } = await worker.request("/api/counts", { headers });
    assert.ok(rowsRead < 20_100, `${rowsRead} rows`);
  });

  test("both first commands work when pasted into a shell", async (t) => {
    const config = JSON.stringify({ name: "test", d1_databases: [{ binding: "DB", database_name: "test", database_id: "DB" }] });
    const project = createProject(t, { "d1q-worker/wrangler.jsonc": config });
    symlinkSync(join(ROOT, "node_modules"), project.path("node_modules"));
    const { page, db, enter } = await startDashboard(t, browser, { stateDir: project.path("d1q-worker/.wrangler/state/v3") });
    await enter();
    const commands = page.getByRole("region", { name: "First step" }).locator("pre");
    for (const [place, folder] of ["d1q-worker", "."].entries()) {
      await promisify(exec)(await commands.nth(place).textContent(), { cwd: project.path(folder), env: { ...process.env, ...OFFLINE } });
    }
    await press(page, "Start a run");
    await until("both jobs", async () => (await db.states()).succeeded === 2);
  });

  test("Healthy goes when the Worker does not answer, and no run is said to start without a migration", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser);
    await worker.tick();
    await enter();
    await notice(page, "Healthy").waitFor();
    await page.route("**/api/overview", (route) => route.abort(), { times: 1 });
    await press(page, "Refresh");
    await notice(page, "The Worker did not answer").waitFor();
    await notice(page, "may no longer hold").waitFor();
    assert.equal(await notice(page, "Healthy").count(), 0);
    await press(page, "Refresh");
    await notice(page, "Healthy").waitFor();

    await db.sql("UPDATE d1q_schema SET version = 20");
    await press(page, "Start a run");
    await notice(page, "0021_d1q_admitted").waitFor();
    assert.equal(await notice(page, "A run was started").count(), 0);
  });
});
