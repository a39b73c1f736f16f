import { createClient } from "d1q/client";
import { defaults } from "../jobs/defaults.ts";
import type { Queue } from "../jobs/index.ts";

const jobs = createClient<Queue>({ defaults });

export default {
  async fetch(request, env, ctx) {
    const email = new URL(request.url).searchParams.get("email")?.trim().toLowerCase();
    if (!email) return new Response("add ?email= to the address", { status: 400 });
    const key = `welcome:${email}`;
    if (request.method === "POST") {
      await env.DB.batch([
        env.DB.prepare("INSERT OR IGNORE INTO users (email) VALUES (?)").bind(email),
        jobs.enqueue(env, "welcome", { email }, { idempotencyKey: key }),
      ]);
      jobs.wake(env, ctx);
      return new Response(null, { status: 202 });
    }
    const job = await jobs.get(env, { key });
    return job ? Response.json({ welcome: job.state }) : new Response("no such sign-up", { status: 404 });
  },
} satisfies ExportedHandler<{ DB: D1Database }>;
