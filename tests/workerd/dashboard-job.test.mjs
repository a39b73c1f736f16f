import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launchChromium, skip, startDashboard } from "./support/browser.mjs";

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const region = (page, name) => page.getByRole("region", { name, exact: true });
const dialog = (page) => page.getByRole("dialog");
const ended = (state, columns) => ({ kind: "sleep", state, finished_at: Date.now(), ...columns });
const PARKED = 253402300799999;

function addStep(db, step) {
  const row = { nth: 0, attempts: 1, round: "0 order", bytes: 0, ...step };
  return db.sql(`INSERT INTO d1q_steps (${Object.keys(row)}) VALUES (${Object.keys(row).fill("?")})`, ...Object.values(row));
}

describe("a job's page, in Chromium", { skip }, () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  test("a wrong URL is corrected, and the retry goes to the right one", async (t) => {
    const { page, db, worker, receiver, enter } = await startDashboard(t, browser);
    receiver.respond = ({ path }) => ({ status: path === "/right" ? 200 : 404 });
    const id = await db.enqueue({ kind: "http", max_attempts: 1, payload: { url: receiver.url("/wrong") } });
    await worker.tick();
    await enter(`jobs/${id}`);
    await button(page, "Edit").click();
    const field = page.getByLabel("New payload");
    const corrected = (await field.inputValue()).replace("/wrong", "/right");

    await field.fill(corrected.slice(0, -1));
    await button(page, "Save payload").click();
    await page.getByText(/payload must be a JSON object.*line 1/).waitFor();

    await db.sql(`UPDATE d1q_jobs SET payload = '{"by":"another"}'`);
    await field.fill(corrected);
    await button(page, "Save payload").click();
    await page.getByText("Nothing was changed").waitFor();
    assert.equal(await region(page, "Payload, as it is now").textContent(), '{"by":"another"}');

    await button(page, "Save payload").click();
    await page.getByText("The payload was saved.").waitFor();
    await button(page, "Retry").click();
    await page.getByText("was put back in its queue").waitFor();
    await worker.tick();
    await button(page, "Refresh").click();
    await region(page, "Result").waitFor();

    assert.deepEqual(receiver.requests.map(({ path }) => path), ["/wrong", "/right"]);
    assert.equal((await db.job(id)).payload, corrected);
    assert.match(await region(page, "Details").textContent(), /succeeded.*Attempts2 \(limit 1\).*Last start.*It took[\d.]+ m?s/);
    assert.equal(await button(page, "Edit").count(), 0);
  });

  test("buttons act only on the job as it was seen, and keep the warning that it may have taken effect", async (t) => {
    const { page, db, enter, open } = await startDashboard(t, browser);
    const confirm = async (name) => {
      await button(page, name).click();
      await button(dialog(page), name).click();
    };
    await enter("runs");
    for (const route of ["jobs/1", "decisions"]) {
      const id = await db.enqueue(ended("unknown"));
      await open(route);
      await button(page, "Mark failed").waitFor();
      await db.sql("UPDATE d1q_jobs SET state = 'succeeded'");
      await confirm("Retry");
      await page.getByText("Nothing was changed").waitFor();
      assert.equal((await db.job(id)).state, "succeeded", route);
    }

    const id = await db.enqueue(ended("unknown"));
    await open(`jobs/${id}`);
    await page.getByRole("heading", { name: `Job ${id}` }).waitFor();
    await confirm("Cancel job");
    await page.getByText(`Job ${id} was cancelled.`).waitFor();
    await page.reload();
    await button(page, "Retry").click();
    await dialog(page).getByText("It may already have taken effect").waitFor();
    assert.equal((await db.job(id)).state, "cancelled");

    await db.sql("DELETE FROM d1q_jobs WHERE id = ?", id);
    await button(dialog(page), "Retry").click();
    await page.getByText("No job has this id.").waitFor();
    assert.deepEqual(await page.getByRole("main").getByRole("button").allTextContents(), ["Refresh"]);
  });

  test("a parked job shows its steps and relatives, and is sent the event that it waits for", async (t) => {
    const { page, db, enter } = await startDashboard(t, browser, { vars: { D1Q_PAUSED: "true" } });
    const [now, markup] = [Date.now(), "<img src=x>"];
    const links = { serial_key: "customer 7", group_key: "a&b" };
    const id = await db.enqueue({ kind: "order", run_at: PARKED, progress: '{"done":2}', meta: '{"trace":"t1"}', expires_at: "2099-01-01", ...links });
    const child = await db.enqueue({ kind: "invoice", ...links });
    const value = JSON.stringify(markup + "x".repeat(3000));
    await addStep(db, { job_id: id, seq: 1, name: markup, sort: "do", state: "succeeded", attempts: 3, started_at: now - 9000, finished_at: now - 5000, value });
    await addStep(db, { job_id: id, seq: 2, name: "bill", sort: "call", state: "waiting", started_at: now - 5000, child_id: child });
    await addStep(db, { job_id: id, seq: 3, name: "approval", sort: "event", state: "waiting", started_at: now - 4000, event_type: "approved" });
    await enter(`jobs/${id}`);

    assert.match(await region(page, "Steps").textContent(), /<img src=x>succeeded3 attempts.*took 4 s.*billwaitingChild #2.*approvalwaitingEvent approved/);
    await button(page, "Show all 3,013 bytes").click();
    await page.getByText(value).waitFor();
    assert.match(await region(page, "Details").textContent(), /Duewhen an event or a child wakes itExpiry/);
    assert.deepEqual([await region(page, "Last progress reported").textContent(), await region(page, "Meta").textContent()], ['{"done":2}', '{"trace":"t1"}']);
    const related = region(page, "Related jobs");
    await related.getByText("other pending jobs: 1 behind").waitFor();
    await related.getByText("members: 2 pending").waitFor();
    const targets = await related.getByRole("link").evaluateAll((links) => links.map((link) => link.getAttribute("href")));
    assert.deepEqual(targets, [`#/jobs/${child}`, "#/jobs?serial_key=customer+7", "#/jobs?group_key=a%26b"]);

    const field = page.getByLabel("The event's payload");
    await field.fill("yes");
    await button(page, "Send event").click();
    await page.getByText("The payload must be JSON").waitFor();
    await field.fill('{"by": 9007199254740993}');
    await page.route("**/events", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Send event").click();
    await page.getByText("The Worker did not answer.").waitFor();
    await button(page, "Send event").click();
    await page.getByText("The event approved was sent.").waitFor();
    assert.deepEqual(await db.sql("SELECT type, payload FROM d1q_events"), [{ type: "approved", payload: '{"by": 9007199254740993}' }]);

    await related.getByRole("link", { name: `#${child}` }).click();
    await related.getByText(`Parent#${id} pending`).waitFor();
  });
});
