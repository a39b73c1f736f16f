import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { CLI } from "./support/project.mjs";
import { Receiver } from "../../rig/receiver.ts";
import { until } from "../../rig/until.ts";

const tick = (...args) => promisify(execFile)(process.execPath, [CLI, "tick", ...args]);

/** Stands in for `wrangler dev`. The install tests use the real one. */
async function startServer(t, respond) {
  const server = await Receiver.start();
  t.after(() => server.stop());
  server.respond = respond;
  return { server, port: new URL(server.url("/")).port };
}

test("tick --every reports a failed tick and goes on", async (t) => {
  const { server, port } = await startServer(t, (_, nth) => (nth === 1 ? { status: 500, body: "exception" } : {}));
  const ticking = tick("--port", port, "--every", "0.01");
  t.after(() => ticking.child.kill());
  await until("three ticks", () => server.requests.length >= 3);
  ticking.child.kill();

  await assert.rejects(ticking, { stderr: /the tick failed \(exception\)/, stdout: /tick ok/ });
});

test("tick falls back to the route of an older wrangler", async (t) => {
  const { port } = await startServer(t, ({ path }) => (path.startsWith("/cdn-cgi/handler/") ? {} : { status: 404 }));
  assert.match((await tick("--port", port)).stdout, /tick ok/);
});

test("tick does not take another server's 200 for a tick", async (t) => {
  const { port } = await startServer(t, () => ({ body: "<html>" }));
  await assert.rejects(tick("--port", port), { code: 1, stderr: /does not answer as wrangler dev does/ });
});

test("tick says when its server has stopped, and names a bad option", async (t) => {
  const { server, port } = await startServer(t, () => ({}));
  server.stop();

  await assert.rejects(tick("--port", port), { code: 1, stderr: /Start wrangler dev/ });
  await assert.rejects(tick("--port", port, "--every", "soon"), { code: 1, stderr: /--every must be/ });
  await assert.rejects(tick("--port", "http"), { code: 1, stderr: /--port must be/ });
});
