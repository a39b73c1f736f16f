import { done, fail, job, sql, type Steps } from "d1q";
import { typeOf } from "./exact.ts";

export const square = job({ run: ({ n }: { n: number }) => (n < 0 ? fail("negative") : done({ result: { n: n * n } })) });

export const parent = job({
  async run(_, { step }) {
    const text: string = await step.do("date", () => new Date());
    const count: number = await step.do("count", { maxAttempts: 1 }, async ({ attempt }) => (attempt > 1 ? fail("no") : 1));
    const saved: boolean = await step.do("save", () => done({ result: true, effects: [sql`SELECT 1`] }));
    const nothing: undefined = await step.do("save", () => done({ effects: [sql`SELECT 1`] }));
    await step.do("void", async () => {});
    const child: { n: number } = await step.call<typeof square>("child", { kind: "square", payload: { n: 2 }, delay: "1h" });
    const loose: number = await step.call<number>("child", { kind: "other" });
    const { payload } = await step.waitForEvent<{ by: string }>("approval");

    // @ts-expect-error a wait with a timeout may give nothing
    void (await step.waitForEvent("approval", { timeout: "7d" })).payload;
    // @ts-expect-error the child's payload is wrong
    await step.call<typeof square>("child", { kind: "square", payload: { n: "2" } });
    // @ts-expect-error a Set is not JSON
    await step.do("set", () => ({ list: new Set() }));
    // @ts-expect-error a failure beside it does not blur the result
    (await step.call<typeof square>("child", { kind: "square", payload: { n: 2 } })).n.trim();
    // @ts-expect-error a date comes back as text
    (await step.do("date", () => new Date())).getTime();
    return done({ result: [text, count, saved, nothing, child, loose, payload.by] });
  },
  // @ts-expect-error onFailure has no steps
  onFailure: (_, { step }) => void step,
});

// This program declares no `Kinds`, so any kind may be called.
declare const step: Steps;
typeOf(await step.call("child", { kind: "other", payload: { n: 1 } })).is<unknown>();
export const callAny = <Kind extends string>(kind: Kind) => step.call(kind, { kind });
export const callFor = <Result>(kind: string) => step.call<Result>(kind, { kind, payload: {} });
