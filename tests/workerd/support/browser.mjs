import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { findChromium, NO_CHROMIUM } from "../../../scripts/toolchain/chromium.ts";
import { startWorker } from "./harness.mjs";
import { Receiver } from "../../../rig/receiver.ts";

export const TOKEN = "a-token-for-the-dashboard-tests";
const MOUNT = "/some/mount";
/** Only ends a test that would otherwise hang. */
const GIVE_UP_MS = 60_000;

const executablePath = findChromium();
export const skip = !executablePath && !process.env.D1Q_REQUIRE_CHROMIUM && NO_CHROMIUM;

/** A window costs far more than a tab, so one stays open for the tests' tabs. Each test has an origin of its own. */
export async function launchChromium() {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  await (await browser.newContext()).newPage();
  return browser;
}

/**
 * A new Worker and a new tab. Test `t` fails if the page throws, breaks its CSP or asks for anything outside its mount.
 * With `authenticated`, the front adds the token, as a user's own authentication would. Other options are `startWorker`'s.
 */
export async function startDashboard(t, browser, { vars = {}, databases, authenticated = false, context, ...options } = {}) {
  const page = await (context ? browser.newPage(context) : browser.contexts()[0].newPage());
  // Registered first, so that the page is gone before the Worker is.
  t.after(() => page.close());
  page.setDefaultTimeout(GIVE_UP_MS);
  const started = await startWorker(t, { ...options, databases, vars: { D1Q_ADMIN_TOKEN: TOKEN, ...vars } });
  const base = await serve(t, started.worker, authenticated ? { authorization: `Bearer ${TOKEN}` } : {});

  const problems = [];
  const requests = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => {
    requests.push(request.url());
    if (!request.url().startsWith(base)) problems.push(`asked for ${request.url()}`);
  });
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
  t.after(() => assert.deepEqual(problems, []));

  const open = (route = "") => page.goto(`${base}#/${route}`);
  const signIn = async (token = TOKEN) => {
    await page.getByLabel("Admin token").fill(token);
    await page.keyboard.press("Enter");
  };
  const enter = async (route) => {
    await open(route);
    await signIn();
    await page.getByRole("navigation", { name: "Sections" }).waitFor();
  };
  return { ...started, page, requests, open, signIn, enter };
}

/** Puts the Worker on a loopback port, under a path that it does not know. */
async function serve(t, worker, addedHeaders) {
  const server = await Receiver.start(async ({ path, method, headers, body }) => {
    if (!path.startsWith(`${MOUNT}/`)) return { status: 404, body: "" };
    const init = { method, headers: { ...headers, ...addedHeaders }, body: body || undefined };
    const reply = await worker.request(path.slice(MOUNT.length), init).catch((error) => ({ error: String(error) }));
    return reply.status ? reply : { status: 502, body: reply.error };
  });
  t.after(() => server.stop());
  return server.url(`${MOUNT}/`);
}
