// An application of the npm package with runners. A `quick` job is timed, and the other kinds keep runners busy.
import { defineQueue, job } from "d1q";

const LONG = { timeout: 240_000 };
const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const visit = async (url) => void (await (await fetch(url)).text());

const queue = defineQueue()({
  jobs: {
    quick: job({ run: ({ url }) => visit(url) }),
    long: job({ ...LONG, run: ({ url }) => visit(url) }),
    wide: job({
      ...LONG,
      async run({ url }, { step }) {
        await Promise.all(upTo(5).map((n) => step.do(`part ${n}`, () => visit(url))));
      },
    }),
    // Each takes from a half to one and a half of `ms`, so that they do not end together.
    part: job({ run: ({ n, ms }) => scheduler.wait(ms * (0.5 + ((n * 37) % 100) / 100)) }),
    whole: job({
      async run({ count, concurrency, ms }, { step }) {
        await step.map("parts", upTo(count), { key: String, concurrency }, (n, step) => step.call("one", { kind: "part", payload: { n, ms } }));
      },
    }),
    large: job({
      ...LONG,
      async run({ url }, { step }) {
        for (const n of upTo(5)) await step.do(`page ${n}`, () => "x".repeat(900_000));
        // The job then comes back with all those values, in one claim.
        await step.sleep("pause", 1200);
        await step.do("model", () => visit(url));
      },
    }),
  },
});

export const D1qRunner = queue.runner();

export default {
  scheduled: queue.scheduled,

  /** Enqueues a quick job if it is given a `url`, and wakes the queue. It answers with the time of the wake. */
  async fetch(request, env, ctx) {
    const url = new URL(request.url).searchParams.get("url");
    if (url) await queue.enqueue(env, "quick", { url }).run();
    const wokenAt = Date.now();
    queue.wake(env, ctx);
    return Response.json(wokenAt);
  },
};
