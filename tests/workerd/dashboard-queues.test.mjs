import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launchChromium, skip, startDashboard, TOKEN } from "./support/browser.mjs";
import { until } from "./support/harness.mjs";

const MINUTE_MS = 60_000;
const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const dialog = (page) => page.getByRole("dialog");
const row = (page, name) => page.locator("tbody tr", { hasText: name });
const cell = (page, name, title) => row(page, name).locator(`[data-title="${title}"]`);
const queues = (db) => db.sql("SELECT name, paused, max_running, rate_limit, rate_period_ms FROM d1q_queues");

function insertMany(db, count, columns, values) {
  const series = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  return db.sql(`${series} INSERT INTO d1q_jobs (${columns}) SELECT ${values} FROM n`);
}

/** The second click comes after the first has been answered, as it does on a fast network. */
async function doubleClick(page, target, hasAnswered) {
  await target.hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    if (clickCount === 1) await hasAnswered.waitFor();
  }
}

describe("the dashboard's queues and schedules, in Chromium", { skip }, () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  test("a schedule is paused, run while paused, and resumed, each by a double click", async (t) => {
    const { page, db, worker, requests, enter } = await startDashboard(t, browser);
    await db.sql(`INSERT INTO d1q_schedules (name, cron, kind, payload) VALUES ('daily/eu', '@yearly', 'sleep', '{"ms":0}')`);
    await enter("schedules");

    await doubleClick(page, button(page, "Pause"), button(page, "Resume"));
    await db.sql("UPDATE d1q_schedules SET next_at = unixepoch()");
    await worker.tick();
    assert.deepEqual([await db.value("SELECT paused FROM d1q_schedules"), await db.count("d1q_jobs")], [1, 0]);

    await doubleClick(page, button(page, "Run now"), page.getByText("Job 1 was made."));
    await until("the job to succeed", async () => (await db.job(1)).state === "succeeded");
    await button(page, "Refresh").click();
    await cell(page, "daily/eu", "Last job").getByText("succeeded").waitFor();

    await doubleClick(page, button(page, "Resume"), button(page, "Pause"));
    await worker.tick();
    assert.deepEqual([await db.value("SELECT paused FROM d1q_schedules"), await db.states()], [0, { succeeded: 1 }]);
    assert.equal(requests.filter((url) => url.includes("api/schedules/")).length, 3);
  });

  test("a time 46 h 46 min away is a date and time with its zone", async (t) => {
    const context = { locale: "en-GB", timezoneId: "UTC" };
    const { page, db, enter, open } = await startDashboard(t, browser, { context });
    const slot = Date.parse("2099-01-15T08:00Z");
    await db.sql("INSERT INTO d1q_schedules (name, cron, timezone, kind, next_at) VALUES ('digest', '@daily', 'europe/paris', 'mail', ?)", slot);
    await db.enqueue({ kind: "mail", run_at: slot });
    await page.clock.setFixedTime(slot - (46 * 60 + 46) * MINUTE_MS);
    await enter("schedules");
    assert.match(await cell(page, "digest", "Next").innerText(), /^15 Jan.* 09:00 CET\s+in 1 d 22 h$/);
    await open("jobs");
    await page.getByText(/15 Jan.* 08:00 UTC/).waitFor();
  });

  test("a queue with no jobs yet is added, paused by a double click, and limited by two people", async (t) => {
    const { page, db, requests, enter } = await startDashboard(t, browser);
    await enter("queues");
    await page.getByLabel("Queue to add").fill("mail/eu");
    await page.keyboard.press("Enter");
    await doubleClick(page, button(page, "Pause"), button(page, "Resume"));

    const edit = async (label, value, byAnother, shown) => {
      await button(page, "Limits…").click();
      await db.sql(`UPDATE d1q_queues SET ${byAnother}`);
      await page.getByLabel(label).fill(value);
      await page.keyboard.press("Enter");
      await page.getByText(shown).waitFor();
    };
    await edit("Starts in each period", "30", "max_running = 4", "30 in 1 min");
    assert.deepEqual(await queues(db), [{ name: "mail/eu", paused: 1, max_running: 4, rate_limit: 30, rate_period_ms: MINUTE_MS }]);
    await edit("Jobs running at once", "", "rate_limit = 7, rate_period_ms = 1000", "7 in 1 s");
    assert.deepEqual(await queues(db), [{ name: "mail/eu", paused: 1, max_running: null, rate_limit: 7, rate_period_ms: 1000 }]);
    assert.equal(requests.filter((url) => url.includes("api/queues/")).length, 4);
  });

  test("a pattern is added, limited and paused, and its queues and their jobs lead back to it", async (t) => {
    const { page, db, enter, open } = await startDashboard(t, browser);
    const pattern = "<b>&t:*";
    const named = (name) => page.locator("tbody tr").filter({ has: page.locator(".name").getByText(name, { exact: true }) });
    const shown = async (name, title) => (await named(name).locator(`[data-title="${title}"]`).innerText()).replace(/\s+/g, " ");
    await db.enqueue({ kind: "sleep", queue: "<b>&t:7" });
    await db.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('*', 30, 60000)");
    await enter("queues");
    await page.getByLabel("Queue to add").fill(pattern);
    await page.keyboard.press("Enter");
    await button(named(pattern), "Limits…").click();
    assert.equal(await page.getByLabel("Starts in each period").getAttribute("placeholder"), "30 in 1 min, from *");
    await page.getByLabel("Jobs running at once").fill("2");
    await page.keyboard.press("Enter");
    await page.getByText("limit 2 each").waitFor();

    await button(page, "Clear").click();
    await named("<b>&t:7").waitFor();
    await button(named(pattern), "Pause").click();
    await button(named("<b>&t:7"), "Pause too").waitFor();
    assert.deepEqual(await Promise.all(["Status", "Running", "Rate limit"].map((title) => shown("<b>&t:7", title))), [
      `paused by ${pattern}`,
      `0 (limit 2) from ${pattern}`,
      "30 in 1 min from *",
    ]);
    assert.equal(await button(named("<b>&t:7"), "Resume").count(), 0);

    await open("jobs");
    await page.getByRole("link", { name: "Queue paused" }).first().click();
    await button(page, "Resume").waitFor();
    await open("jobs/1");
    await page.getByText(`That comes from the pattern "${pattern}".`).waitFor();
    await page.getByRole("link", { name: `Open ${pattern}` }).click();
    await button(page, "Resume").click();
    await button(page, "Pause").waitFor();
    assert.deepEqual((await queues(db))[1], { name: pattern, paused: 0, max_running: 2, rate_limit: null, rate_period_ms: null });
  });

  test("a queue is searched for, and removed only once that is confirmed", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await insertMany(db, 60, "kind, queue", "'mail', 'tenant-' || i");
    await db.sql("INSERT INTO d1q_queues (name, paused) VALUES ('typo 7?', 1), ('kept', 1)");
    await enter("queues");
    await page.getByLabel("Search queues").fill(" PO 7");
    await page.keyboard.press("Enter");

    await button(row(page, "typo"), "Remove…").click();
    await button(dialog(page), "Back").click();
    assert.equal(await db.count("d1q_queues"), 2);
    await button(page, "Remove…").click();
    await button(dialog(page), "Remove").click();
    await page.getByText("No queue was found").waitFor();
    assert.deepEqual([await db.sql("SELECT name FROM d1q_queues"), await db.count("d1q_jobs")], [[{ name: "kept" }], 60]);
  });

  test("a backlog is a bound until it is counted, which costs no more than was stated", async (t) => {
    const { page, db, worker, requests, enter } = await startDashboard(t, browser, { vars: { D1Q_PLAN: "free" } });
    const rowsRead = async (path) => (await worker.request(path, { headers: { authorization: `Bearer ${TOKEN}` } })).rowsRead;
    // These are the dearest to count: no tick has admitted them, so each needs a look at its line and its group.
    await insertMany(db, 4000, "kind, queue, serial_key, after_group", "'mail', 'lines', 'key' || i, 'group'");
    const dearest = (await rowsRead("/api/queues?exact=true")) / 4000;
    await insertMany(db, 3000, "kind, queue", "'mail', 'busy'");
    await insertMany(db, 3000, "kind, queue, attempts, run_at", "'mail', 'retrying', 1, '2099-01-01'");
    await enter("queues");
    assert.deepEqual([await cell(page, "busy", "Ready").innerText(), await cell(page, "retrying", "Scheduled").innerText()], ["3,000+", "2,000+"]);

    await button(page, "Count exactly…").click();
    const stated = Number((await dialog(page).locator("b").innerText()).replace(/\D/g, ""));
    await button(dialog(page), "Count").click();
    await cell(page, "busy", "Ready").getByText("3,000", { exact: true }).waitFor();
    assert.deepEqual([await cell(page, "lines", "Ready").innerText(), await cell(page, "retrying", "Scheduled").innerText()], ["4,000", "3,000"]);

    await button(page, "Refresh").click();
    await button(page, "Count exactly…").waitFor();
    assert.equal(requests.filter((url) => url.includes("exact=")).length, 1);
    const [exact, bounded] = [await rowsRead("/api/queues?exact=true"), await rowsRead("/api/queues")];
    t.diagnostic(`${bounded} rows for bounds, and ${exact} for 10,000 jobs, or at most ${dearest} a job`);
    assert.ok(bounded < 5000 && dearest * 10_000 <= stated && exact <= stated);
  });

  test("a backlog of 20,000 in three queues has its size, for 1% of a day's reads on Free", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser, { vars: { D1Q_PLAN: "free" } });
    await insertMany(db, 20_000, "kind, queue", "'mail', iif(i <= 12000, 'first', iif(i <= 19950, 'second', 'third'))");
    await enter("queues");
    const ready = await Promise.all(["first", "second", "third"].map((name) => cell(page, name, "Ready").innerText()));
    assert.deepEqual(ready, ["12,000", "7,950", "50"]);
    const { rowsRead } = await worker.request("/api/queues?thorough=true", { headers: { authorization: `Bearer ${TOKEN}` } });
    t.diagnostic(`${rowsRead} rows`);
    assert.ok(rowsRead <= 50_000);
  });

  test("a bad schedule's error is no alarm while it is paused, and goes once it is mended", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser);
    await db.sql("INSERT INTO d1q_schedules (name, cron, kind, payload) VALUES ('digest', '0 25 * * *', 'sleep', '{}'), ('report', '@daily', 'sleep', '[')");
    await worker.tick();
    await enter("schedules");
    assert.match(await row(page, "digest").locator(".problem").innerText(), /hour field/);
    await button(row(page, "digest"), "Pause").click();
    await row(page, "digest").getByText(/To mend before it is resumed: .*hour field/).waitFor();
    assert.equal(await row(page, "digest").locator(".problem").count(), 0);
    await button(row(page, "report"), "Run now").click();
    await page.getByRole("alert").getByText("cannot make a job").waitFor();

    await db.sql("UPDATE d1q_schedules SET cron = '0 23 * * *', payload = '{}'");
    await button(page, "Refresh").click();
    await page.getByRole("alert").waitFor({ state: "detached" });
    assert.doesNotMatch(await page.locator("tbody").innerText(), /hour field|payload|mend/);
  });

  test("a schedule that was edited since it was loaded is shown anew, and not run", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await db.sql("INSERT INTO d1q_schedules (name, cron, kind) VALUES ('nightly', '@daily', 'report')");
    await enter("schedules");
    await row(page, "report").waitFor();
    await db.sql("UPDATE d1q_schedules SET kind = 'purge'");
    await button(page, "Run now").click();
    assert.match(await page.getByRole("alert").innerText(), /Nothing was changed: this schedule was edited/);
    assert.deepEqual([await row(page, "purge").count(), await db.count("d1q_jobs")], [1, 0]);
    await button(page, "Run now").click();
    await page.getByText("Job 1 was made.").waitFor();
  });

  test("a rate is not set against a period that was not seen, nor an unseen pause removed", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    const mail = { name: "mail", paused: 0, max_running: null, rate_limit: 5, rate_period_ms: 1000 };
    await db.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('mail', 5, 60000)");
    await enter("queues");
    await button(page, "Limits…").click();
    await db.sql("UPDATE d1q_queues SET rate_period_ms = 1000");
    await page.getByLabel("Starts in each period").fill("600");
    await button(page, "Save").click();
    assert.match(await page.getByRole("alert").innerText(), /Nothing was changed: this queue was edited/);
    assert.deepEqual([await page.getByLabel("Period, in seconds").inputValue(), await queues(db)], ["1", [mail]]);
    await button(page, "Back").click();

    await button(page, "Remove…").click();
    await db.sql("UPDATE d1q_queues SET paused = 1");
    await button(page, "Remove").click();
    await page.getByRole("alert").waitFor();
    assert.match(await dialog(page).textContent(), /Pausedyes.*Nothing was changed/);
    assert.deepEqual(await queues(db), [{ ...mail, paused: 1 }]);
    await button(page, "Remove").click();
    await page.getByText("No queue has pending jobs or limits.").waitFor();
  });

  test("a pause whose reply was lost shows what the database did", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await db.sql("INSERT INTO d1q_queues (name) VALUES ('mail')");
    await enter("queues");
    await page.route("**/api/queues/mail", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Pause").click();
    await page.getByRole("alert").waitFor();
    assert.equal(await cell(page, "mail", "Status").innerText(), "paused");
  });

  test("a dialog names its database, and refuses a limit in the form's own words", async (t) => {
    const names = ["DB", "DB_B"];
    const { page, databases, enter } = await startDashboard(t, browser, { databases: names, vars: { D1Q_DATABASES: String(names) } });
    await databases.DB_B.sql("INSERT INTO d1q_queues (name) VALUES ('mail')");
    await enter("queues");
    await page.getByLabel("Database").selectOption("DB_B");
    await button(page, "Limits…").click();
    assert.match(await dialog(page).innerText(), /In the database DB_B/);

    for (const [label, error] of [["Period, in seconds", "The period can be at most 100 years."], ["Jobs running at once", "“Jobs running at once” is too large."]]) {
      await page.getByLabel(label).fill("9999999999999");
      await page.keyboard.press("Enter");
      await page.getByRole("alert").getByText(error).waitFor();
    }
    assert.deepEqual(await queues(databases.DB_B), [{ name: "mail", paused: 0, max_running: null, rate_limit: null, rate_period_ms: null }]);
  });
});
