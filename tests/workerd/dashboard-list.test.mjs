import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launchChromium, skip, startDashboard, TOKEN } from "./support/browser.mjs";
import { until } from "./support/harness.mjs";

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const dialog = (page) => page.getByRole("dialog");
const rows = (page) => page.locator("tbody tr");
const untilRows = (page, count) => until(`${count} rows`, async () => (await rows(page).count()) === count);

/** `values` may use each job's place, `i`. */
function insert(db, count, columns, values) {
  const series = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  return db.sql(`${series} INSERT INTO d1q_jobs (${columns}) SELECT ${values} FROM n`);
}
const insertFailed = (db, count) => insert(db, count, "kind, state, finished_at", "'mail', 'failed', unixepoch() * 1000");

async function confirm(page, label) {
  await button(page, `${label}…`).click();
  await button(dialog(page), label).click();
}

describe("the dashboard's lists, in Chromium", { skip }, () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  test("one box finds the webhook for order 7 among 50,000 jobs, and a job by its id or any key", async (t) => {
    const { page, db, requests, enter } = await startDashboard(t, browser);
    await db.enqueue({ kind: "http", idempotency_key: "order-7/paid", payload: { url: "https://shop.example/orders/7" } });
    await db.enqueue({ kind: "mail", serial_key: "<b>user 3</b>", group_key: "import & co", debounce_key: "digest#1" });
    await insert(db, 50_000, "kind", "'http'");
    await enter("jobs?state=failed");

    const searches = { " order-7/paid ": 1, "<b>user 3</b>": 2, "#31": 31, "import & co": 2, 7: 7, "digest#1": 2, "order-7": 1 };
    for (const [text, id] of Object.entries(searches)) {
      await page.getByLabel("Id or key").fill(text);
      await page.keyboard.press("Enter");
      await page.getByRole("link", { name: `#${id} ` }).waitFor();
      assert.equal(await rows(page).count(), 1, text);
    }
    assert.match(await rows(page).textContent(), /order-7\/paid.*shop\.example\/orders\/7/);
    assert.equal(requests.filter((url) => url.includes("api/jobs?search=")).length, 7);
  });

  test("cancelling all misses none, with a tick between its slices", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser);
    await insert(db, 900, "kind, serial_key, run_at", "'mail', 'k' || (i % 300), iif(i <= 300, '2099-01-01', NULL)");
    await page.route("**/api/jobs/cancel", async (route) => {
      const response = await route.fetch();
      await worker.tick();
      await route.fulfill({ response });
    });
    await enter("jobs?state=pending");
    await confirm(page, "Cancel all");
    await page.getByText("900 jobs cancelled. That is all of them.").waitFor();
    assert.deepEqual(await db.states(), { cancelled: 900 });
  });

  test("a cancel that could not look at every job at once does not say that it got them all", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await insert(db, 5100, "kind, run_at", "iif(i <= 3, 'rare', 'other'), '2099-01-01'");
    await enter("jobs?state=scheduled&kind=rare");
    await confirm(page, "Cancel all");
    await page.getByText(/^3 jobs cancelled\. One .* may have been missed/).waitFor();
    assert.deepEqual(await db.states(), { cancelled: 3, pending: 5097 });
  });

  test("an unknown job's buttons fit its row on a small laptop", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser, { context: { viewport: { width: 1024, height: 768 } } });
    await db.enqueue({ kind: "mail", queue: "q".repeat(60), state: "unknown", finished_at: Date.now() });
    await enter("decisions");
    await button(page, "Cancel job").waitFor();
    assert.equal(await page.locator(".rows").first().evaluate((table) => table.scrollWidth - table.clientWidth), 0);
  });

  test("a bulk change that is stopped gives its true total, and after a lost reply says at least", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await insertFailed(db, 900);
    const interruptions = [() => button(page, "Stop").click(), () => page.keyboard.press("Escape"), () => "lost"];
    await page.route("**/api/jobs/retry", async (route) => {
      const response = await route.fetch();
      await ((await interruptions.shift()?.()) === "lost" ? route.abort() : route.fulfill({ response }));
    });
    await enter("jobs?state=failed");
    await confirm(page, "Retry all");

    for (const [total, pending] of [["200", 200], ["400", 400], ["At least 400", 600]]) {
      await page.getByText(`${total} jobs retried. There may be more.`, { exact: true }).waitFor();
      assert.equal((await db.states()).pending, pending);
      await button(page, "Continue").click();
    }
    await page.getByText("At least 700 jobs retried. That is all of them.").waitFor();
    assert.deepEqual(await db.states(), { pending: 900 });
  });

  test("cancelling a group's members says how many match, and that its follower will start", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser);
    await insert(db, 4, "kind, group_key", "'mail', iif(i <= 3, 'import', 'other')");
    await db.enqueue({ kind: "sleep", payload: { ms: 0 }, after_group: "import" });
    await enter("jobs/1");
    await button(page, "Cancel job").click();
    assert.match(await dialog(page).textContent(), /follow its group will start/);
    await button(dialog(page), "Back").click();
    await page.getByRole("link", { name: "Jobs", exact: true }).click();
    await untilRows(page, 5);
    await page.getByRole("link", { name: "import" }).first().click();
    await untilRows(page, 3);
    await page.getByRole("link", { name: "Pending" }).click();

    await button(page, "Cancel all…").click();
    await page.getByText("3 jobs match.").waitFor();
    assert.match(await dialog(page).textContent(), /1 job follows a group.*will start/);
    await button(dialog(page), "Cancel all").click();
    await page.getByText("3 jobs cancelled. That is all of them.").waitFor();
    await worker.tick();
    assert.deepEqual(await db.states(), { cancelled: 3, pending: 1, succeeded: 1 });
  });

  test("jobs in backoff are run now, and one that was scheduled on purpose is not", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser);
    const history = "iif(i <= 3, json_array(json_object('at', unixepoch() * 1000)), '[]')";
    await insert(db, 4, "kind, payload, run_at, history", `'sleep', '{"ms":0}', '2099-01-01', ${history}`);
    await enter("jobs?state=backoff");
    await confirm(page, "Run all now");
    await page.getByText("3 jobs made due. That is all of them.").waitFor();
    await worker.tick();
    assert.deepEqual(await db.states(), { pending: 1, succeeded: 3 });
  });

  test("a double click is one action, even if the first click has been answered", async (t) => {
    const { page, db, requests, enter } = await startDashboard(t, browser);
    await db.sql("INSERT INTO d1q_queues (name) VALUES ('mail')");
    await enter("queues");
    await button(page, "Pause").hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await button(page, "Resume").and(page.locator("[aria-disabled=false]")).waitFor();
    }
    assert.equal(requests.filter((url) => url.endsWith("api/queues/mail")).length, 1);

    await insertFailed(db, 3);
    await page.getByRole("link", { name: "Decisions" }).click();
    await button(page, "Retry").first().dblclick({ delay: 100 });
    await rows(page).first().getByText("pending").waitFor();
    assert.deepEqual([await db.states(), await dialog(page).count()], [{ failed: 2, pending: 1 }, 0]);
  });

  test("an action on row 131, its error, and Back from its job all keep the place", async (t) => {
    const { page, db, requests, enter } = await startDashboard(t, browser);
    await insertFailed(db, 200);
    await enter("decisions");
    for (const count of [100, 150]) {
      await button(page, "Load more").click();
      await untilRows(page, count);
    }
    const lists = () => requests.filter((url) => url.includes("api/jobs?")).length;
    const listsBefore = lists();
    const row = rows(page).nth(130);
    const isInView = (target) => target.boundingBox().then(({ y }) => y >= 0 && y < page.viewportSize().height);

    await row.evaluate((element) => element.scrollIntoView({ block: "center" }));
    await db.sql("UPDATE d1q_jobs SET version = version + 1 WHERE id = 70");
    await button(row, "Retry").click();
    assert.match(await row.getByRole("alert").textContent(), /Nothing was changed/);
    assert.ok(await isInView(row.getByRole("alert")));
    await button(row, "Retry").click();
    await row.getByText("pending").waitFor();
    assert.equal((await db.job(70)).state, "pending");

    await db.sql("DELETE FROM d1q_jobs WHERE id = 69");
    await button(rows(page).nth(131), "Retry").click();
    await rows(page).nth(131).getByText("has been deleted").waitFor();
    assert.equal(await rows(page).nth(131).getByRole("button").count(), 0);

    await row.getByRole("link", { name: "#70 mail" }).click();
    await page.getByRole("heading", { name: "Job 70" }).waitFor();
    await db.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 70");
    await page.goBack();
    await row.getByText("cancelled").waitFor();
    assert.deepEqual([await rows(page).count(), await isInView(row), lists()], [150, true, listsBefore]);
  });

  test("the same search, filter, tab or look-up gives a fresh answer", async (t) => {
    const { page, db, enter, open } = await startDashboard(t, browser);
    const submit = (label) => page.getByLabel(label, { exact: true }).press("Enter");
    await enter("jobs?search=order%207");
    await page.getByText("No job matches.").waitFor();
    await db.enqueue({ kind: "mail", idempotency_key: "order 7" });
    await submit("Id or key");
    await untilRows(page, 1);

    await open("jobs?kind=mail&state=failed");
    await page.getByText("No job matches.").waitFor();
    const ways = [() => submit("Kind"), () => submit("Kind"), () => page.getByRole("link", { name: "Failed" }).click()];
    for (const [before, askAgain] of ways.entries()) {
      await insertFailed(db, 1);
      await askAgain();
      await untilRows(page, before + 1);
    }

    await open("queues?search=eu");
    await page.getByText("No queue was found").waitFor();
    await db.enqueue({ kind: "mail", queue: "mail/eu" });
    await submit("Search queues");
    await untilRows(page, 1);

    await open("runs?operation=pay-7");
    await page.getByText("Not known.").waitFor();
    await db.sql("INSERT INTO d1q_operations (id, fingerprint, result, created_at) VALUES ('pay-7', '', '7', unixepoch() * 1000)");
    await submit("Operation id");
    await page.getByText("Applied", { exact: true }).waitFor();
  });

  test("a bulk retry of 3,000 gives its size on Free, and leaves a job that came after the count", async (t) => {
    const { page, db, worker, enter } = await startDashboard(t, browser, { vars: { D1Q_PLAN: "free" } });
    await insert(db, 7000, "kind, state, finished_at", "iif(i % 7 < 3, 'mail', 'other'), 'failed', unixepoch() * 1000");
    const { rowsRead } = await worker.request("/api/jobs/count?state=failed&thorough=true", { headers: { authorization: `Bearer ${TOKEN}` } });
    t.diagnostic(`${rowsRead} rows to count 7,000 jobs`);
    assert.ok(rowsRead <= 7000 * 5);

    await enter("jobs?state=failed&kind=mail");
    await button(page, "Retry all…").click();
    await dialog(page).getByText("3,000 jobs match.", { exact: true }).waitFor();
    await insertFailed(db, 1);
    await button(dialog(page), "Retry all").click();
    await page.getByText(/jobs retried\. There may be more/).waitFor();
    assert.match(await dialog(page).textContent(), /3,000 jobs matched at the start/);
    await button(page, "Continue").click();
    await page.getByText("3,000 jobs retried. That is all of them.").waitFor();
    assert.deepEqual(await db.states(), { failed: 4001, pending: 3000 });
  });

  test("no job has an id that is not a number", async (t) => {
    const { page, enter, open } = await startDashboard(t, browser);
    await enter("schedules");
    for (const id of ["count", ".", "7x"]) {
      await open(`jobs/${id}`);
      await page.getByRole("heading", { name: `Job ${id}` }).waitFor();
      await page.getByText("No job has this id.").waitFor();
      assert.equal(await page.getByText("Loading…").count(), 0);
    }
  });

  test("failed jobs are in sight beside 60 unknown ones, which unfold and stay so after Back", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser);
    await insert(db, 60, "kind, state, finished_at", "'charge', 'unknown', unixepoch() * 1000");
    await insertFailed(db, 1);
    await enter("decisions");
    await untilRows(page, 4);
    assert.ok((await page.getByRole("link", { name: "#61 mail" }).boundingBox()).y < page.viewportSize().height);

    await button(page, "Show the other 47+").click();
    await page.getByRole("link", { name: "#20 charge" }).click();
    await page.getByRole("heading", { name: "Job 20" }).waitFor();
    await page.goBack();
    await button(page, "Load more").click();
    await untilRows(page, 61);
  });
});
