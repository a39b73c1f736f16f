// An application of the npm package, whose jobs have no steps.
import { batch, defineQueue, done, job, sql } from "d1q";

/** The number of each job whose handler has run since the last request, which takes them. */
const ran = [];
const note = async ({ n }) => void ran.push(n);

const queue = defineQueue()({
  jobs: {
    ...Object.fromEntries([0, 1, 2, 3, 4].map((kind) => [`noop_${kind}`, job({ run: note })])),
    result: job({
      async run({ n }) {
        ran.push(n);
        return done({ result: { n, status: "sent" } });
      },
    }),
    effects: batch({
      size: 500,
      async run(jobs) {
        const numbers = jobs.map(({ payload }) => payload.n);
        ran.push(...numbers);
        return done({ effects: [sql`INSERT INTO effects (n) SELECT value FROM json_each(${JSON.stringify(numbers)})`] });
      },
    }),
  },
});

export default { scheduled: queue.scheduled, fetch: () => Response.json(ran.splice(0)) };
