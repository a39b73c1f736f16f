import { done, job, type JobContext } from "d1q";
import { queue } from "./queue.ts";

export const order = job({
  async run({ total }: { total: number }, { env, step }: JobContext<object>) {
    const paid = await step.do("charge", { undo: { kind: "refund", payload: { order: 1 } } }, () => total);
    const verdict = await step.call("review", { kind: "review", payload: { totals: [paid] }, delay: "1h" });
    await queue.enqueue(env, "ping", {}).run();
    return done({ result: { verdict } });
  },
});
