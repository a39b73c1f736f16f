// An application of the npm package, with a kind for each shape of job.
import { defineQueue, done, job } from "d1q";

/** The number of each step whose work has run since the last request, which takes them. */
const ran = [];
const note = (n) => (ran.push(n), n);
const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const kind = (run) => job({ run });

async function inTurn({ n = 0, count }, { step }) {
  for (const s of upTo(count)) await step.do(`step ${s}`, () => note(n * count + s));
}

function together({ count }, { step }) {
  return Promise.all(upTo(count).map((s) => step.do(`step ${s}`, () => note(s))));
}

const queue = defineQueue()({
  jobs: {
    in_turn: kind(inTurn),
    together: kind(async (payload, context) => void (await together(payload, context))),
    resume: kind(async (payload, context) => {
      await together(payload, context);
      await context.step.waitForEvent("go");
    }),
    child: kind(({ n }) => done({ result: note(n) })),
    calls: kind(async ({ count }, { step }) => {
      const results = await Promise.all(upTo(count).map((n) => step.call(`child ${n}`, { kind: "child", payload: { n } })));
      if (results.some((result, n) => result !== n)) throw new Error("a call gave another child's result");
    }),
    undoable: kind(async ({ n = 0, count }, { step }) => {
      for (const s of upTo(count)) await step.do(`step ${s}`, { undo: { kind: "child", payload: { n: -1 } } }, () => note(n * count + s));
    }),
    races: kind(async ({ count }, { step }) => {
      for (const s of upTo(count))
        await step.race("turn", { stop: (step) => step.waitForEvent("stop"), work: (step) => step.do("work", () => note(s)) });
    }),
    mapped_steps: kind(async ({ count }, { step }) => {
      await step.map("all", upTo(count), { key: String, concurrency: 100 }, (n, step) => step.do("one", () => note(n)));
    }),
    mapped_calls: kind(async ({ count }, { step }) => {
      await step.map("all", upTo(count), { key: String, concurrency: 100 }, (n, step) => step.call("one", { kind: "child", payload: { n } }));
    }),
    large: kind(async ({ n, count, bytes }, { step }) => {
      for (const s of upTo(count)) {
        const value = await step.do(`step ${s}`, () => String(note(n * count + s)).padEnd(bytes, "x"));
        if (value.length !== bytes) throw new Error("a value was cut short");
      }
    }),
    events: kind(async ({ n = 0, count }, { step }) => {
      const events = [];
      while (events.length < count) events.push(await step.waitForEvent("go"));
      for (const { payload } of events) note(n * count + payload);
    }),
  },
});

export default { scheduled: queue.scheduled, fetch: () => Response.json(ran.splice(0)) };
