import { done, job, type Outcome } from "d1q";

export const review = job({
  async run({ totals }: { totals: number[] }, { step }) {
    const result = await step.map("each", totals, { key: String }, (total, step) =>
      step.call("assess", { kind: "assess", payload: { total } }),
    );
    return done({ result });
  },
});

// A result that depends on itself has to be written out, as a recursive function's does.
export const countdown = job({
  async run({ n }: { n: number }, { step }): Promise<Outcome<never, number>> {
    return done({ result: n && 1 + (await step.call("next", { kind: "countdown", payload: { n: n - 1 } })) });
  },
});
