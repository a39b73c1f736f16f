// What an operator does about jobs with steps, whose handlers are real.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { launchChromium, skip, startDashboard, TOKEN } from "./support/browser.mjs";
import { bundle } from "./support/bundle.mjs";
import { ROOT } from "./support/harness.mjs";

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const region = (page, name) => page.getByRole("region", { name, exact: true });
const dialog = (page) => page.getByRole("dialog");

const contents = `
  import { defineQueue, done, fail, job, unknown } from "d1q";
  import { z } from "zod";
  import { queue as pipeline } from "./examples/pipeline/src/jobs.ts";
  const queue = defineQueue()({
    jobs: {
      payment: job({
        async run(_, { step }) {
          const first = await step.waitForEvent("first", { type: "approval" });
          const second = await step.waitForEvent("second", { type: "approval", schema: z.string() });
          return done({ result: [first.payload, second.payload] });
        },
      }),
      order: job({
        async run(_, { step }) {
          await step.do("reserve", { undo: { kind: "release" } }, () => 1);
          const receipt = await step.do("charge", () => unknown("the bank did not answer"));
          return done({ result: await step.do("ship", () => "shipped for " + receipt.id) });
        },
      }),
      release: job({ run() {} }),
      album: job({
        run: (_, { step }) => step.map("photos", [...Array(60).keys()], { key: (n) => n }, (n, step) => step.call("resize", { kind: "resize", payload: { n }, delay: n === 59 ? "1h" : 0 })),
      }),
      resize: job({ run: ({ n }) => (n === 59 ? fail("not a photo") : done()) }),
    },
  });
  const chosen = (env) => (env.PIPELINE ? pipeline : queue);
  export default {
    scheduled: (controller, env) => chosen(env).scheduled(controller, env),
    fetch: (request, env, ctx) => chosen(env).admin().fetch(request, env, ctx),
  };`;
const buildDir = bundle("dashboard-steps", { stdin: { contents, resolveDir: ROOT }, alias: { d1q: join(ROOT, "js/dist/lib/index.js") } });

describe("a job's steps, in Chromium", { skip }, () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  async function start(t, kind, vars) {
    const started = await startDashboard(t, browser, { buildDir, vars });
    const { page, db, worker, enter } = started;
    if (kind) {
      await db.enqueue({ kind, idempotency_key: "job" });
      await worker.tick();
      await enter("jobs/1");
    }
    const send = async (payload) => {
      await page.getByLabel("The event's payload").fill(payload);
      await button(page, "Send event").click();
    };
    const sendBySql = (payload) => db.sql("INSERT INTO d1q_events (job_key, type, payload) VALUES ('job', 'approval', ?)", payload);
    return { ...started, send, sendBySql };
  }

  test("a stale tab's event changes nothing, and one that does not fit is shown as passed over", async (t) => {
    const { page, db, worker, send, sendBySql } = await start(t, "payment");
    await page.getByLabel("The event's payload").waitFor();
    await sendBySql('"ada"');
    await worker.tick();

    await send('"ada again"');
    await page.getByText("Nothing was changed: that wait for approval ended").waitFor();
    await worker.tick();
    assert.deepEqual([await db.count("d1q_events"), (await db.job(1)).state], [1, "pending"]);

    await send("7");
    await region(page, "Events").getByText(/Passed over by second: .*expected string/).waitFor();
    await send('"bob"');
    await region(page, "Result").getByText('["ada","bob"]').waitFor();
  });

  test("after a lost reply, or beside an event that waits, the page says which event stands", async (t) => {
    const { page, db, worker, send, sendBySql } = await start(t, "payment");
    let repliesToLose = 1;
    const isLost = (route) => route.request().method() === "POST" && repliesToLose-- > 0;
    await page.route("**/events", (route) => (isLost(route) ? route.fetch().then(() => route.abort()) : route.fallback()));
    await send('"yes"');
    await page.getByText("The Worker did not answer.").waitFor();
    await send('"no"');
    await page.getByText('Yours was not sent. An earlier event approval stands, with the payload "yes"').waitFor();

    await page.getByLabel("The event's payload").waitFor();
    await sendBySql('"by sql"');
    await send('"by hand"');
    await page.getByText('stands, with the payload "by sql"').waitFor();
    await worker.drain();
    assert.deepEqual([await db.count("d1q_events"), (await db.job(1)).result], [2, '["yes","by sql"]']);
  });

  test("an empty event is sent only once that is confirmed, and a retry from its step mends the pipeline", async (t) => {
    const { page, db, worker, enter, send } = await start(t, undefined, { PIPELINE: "1", D1Q_BACKOFF_MS: "3600000" });
    await db.migrate(join(ROOT, "examples/pipeline/migrations"));
    await db.sql("INSERT INTO documents (id, text) VALUES ('a', 'Tea.')");
    await db.enqueue({ kind: "publish", payload: { id: "a" } });
    await worker.tick();
    await enter("jobs/1");

    await send("");
    await button(dialog(page), "Back").click();
    assert.equal(await db.count("d1q_events"), 0);
    await send(" ");
    await button(dialog(page), "Send null").click();
    await region(page, "Last error").getByText(/null/).waitFor();

    await button(page, "Retry from review").click();
    await button(dialog(page), "Retry from review").click();
    await page.getByText("was sent back to its step review").waitFor();
    await worker.tick();
    await button(page, "Refresh").click();
    await send('{"approved": true}');
    await region(page, "Details").getByText("succeeded").waitFor();
    assert.deepEqual([await db.value("SELECT status FROM documents"), await db.count("d1q_jobs")], ["published", 2]);
  });

  test("to mark a job succeeded whose step is unknown settles that step, and the later ones run", async (t) => {
    const { page, db, open } = await start(t, "order");
    await open("decisions");
    await page.getByRole("link", { name: "Decide its step" }).waitFor();
    assert.equal(await button(page, "Mark succeeded").count(), 0);
    await page.getByRole("link", { name: "Decide its step" }).click();
    assert.match(await region(page, "Cause").textContent(), /The step in doubtchargeunknown/);
    await region(page, "Steps").getByText("its undo release runs if the job ends badly").waitFor();

    await button(page, "Mark succeeded").click();
    await page.getByLabel("The step's value").fill("r-1");
    await button(dialog(page), "Mark succeeded").click();
    await dialog(page).getByText("The value must be JSON").waitFor();
    await page.getByLabel("The step's value").fill('{"id": "r-1"}');
    await button(dialog(page), "Mark succeeded").click();

    await page.getByText("had its step charge marked succeeded, and goes on").waitFor();
    assert.deepEqual(await db.sql("SELECT state, result FROM d1q_jobs"), [{ state: "succeeded", result: '"shipped for r-1"' }]);
  });

  test("a job that is marked failed shows its undo, which leads back to it", async (t) => {
    const { page, worker } = await start(t, "order");
    await button(page, "Mark failed").click();
    await button(dialog(page), "Mark failed").click();
    await page.getByText("was marked failed").waitFor();
    await worker.tick();
    await page.reload();

    await region(page, "Steps").getByText("its undo release #2 succeeded").getByRole("link").click();
    await page.getByText("It undoes the step reserve of job #1").waitFor();
  });

  test("a failed parent shows its cause first and its children as they ended, and each child leads back", async (t) => {
    const { page, db, worker } = await start(t, "album");
    await db.sql("UPDATE d1q_jobs SET run_at = NULL WHERE payload ->> 'n' = 59");
    await worker.drain();
    await page.reload();

    assert.match(await region(page, "Cause").textContent(), /The step that failed itphotos › 59 › resizefailedChild #61 failed/);
    await button(page, "More steps").click();
    await region(page, "Steps").getByText("its child failed: not a photo").waitFor();
    const badges = await region(page, "Steps").locator(".header .badge").allTextContents();
    assert.deepEqual([badges.filter((badge) => badge === "succeeded").length, badges.length], [59, 60]);
    assert.equal(await button(page, "Retry from photos").count(), 1);

    assert.match(await region(page, "Related jobs").textContent(), /Children failed#61Children succeeded#2#3/);
    await region(page, "Related jobs").getByRole("link", { name: "#2", exact: true }).click();
    await region(page, "Related jobs").getByText("Parent#1 failed").waitFor();
  });

  test("a retry asks before it saves the payload in the editor, which outlasts a change of token", async (t) => {
    const { page, db, enter, signIn } = await start(t);
    await db.enqueue({ kind: "release", state: "failed", finished_at: Date.now(), payload: { to: "old" } });
    await enter("jobs/1");
    await button(page, "Edit").click();
    await page.getByLabel("New payload").fill('{"to":"new"}');

    await page.evaluate("sessionStorage.setItem(sessionStorage.key(0), 'the last token')");
    await button(page, "Save payload").click();
    await dialog(page).getByText("What you have typed is kept").waitFor();
    await signIn(TOKEN);
    await dialog(page).waitFor({ state: "detached" });
    assert.equal(await page.getByLabel("New payload").inputValue(), '{"to":"new"}');

    await button(page, "Retry").click();
    await dialog(page).getByText("It will be saved first").waitFor();
    assert.equal((await db.job(1)).state, "failed");
    await button(dialog(page), "Retry").click();
    await page.getByText("was put back in its queue").waitFor();
    assert.deepEqual(await db.sql("SELECT state, payload FROM d1q_jobs"), [{ state: "pending", payload: '{"to":"new"}' }]);
  });
});
