import { defineQueue, done, job } from "d1q";

const queue = defineQueue()({
  jobs: { double: job({ run: async ({ n }) => done({ result: n * 2 }) }) },
});

const ENDED = `SELECT state, result, (SELECT source FROM d1q_runs WHERE report ->> 'succeeded' > 0) AS source
  FROM d1q_jobs WHERE state <> 'pending'`;

export const D1qRunner = queue.runner();

export default {
  scheduled: queue.scheduled,
  async fetch(request, env) {
    if (request.method !== "POST") return Response.json(await env.DB.prepare(ENDED).first());
    await queue.enqueue(env, "double", { n: await request.json() }).run();
    return new Response(null, { status: 202 });
  },
};
