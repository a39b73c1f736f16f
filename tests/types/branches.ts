// Undos, races, maps and waits with a schema.
import { defineQueue, job, type JobContext, type Steps, type UndoContext } from "d1q";
import { z } from "zod";
import { typeOf } from "./exact.ts";

declare const step: Steps;
declare const maybe: "1h" | undefined;
type Env = { BANK: { refund(key: string): Promise<void> } };

await step.do("charge", { timeout: "1m", undo: { kind: "refund", payload: { order: 1 }, maxAttempts: 3, meta: {} } }, () => 1);
// @ts-expect-error an undo has no delay
await step.do("charge", { undo: { kind: "refund", delay: "1h" } }, () => 1);
// @ts-expect-error an undo is a job, not a function
await step.do("charge", { undo: () => {} }, () => 1);

const refund = job({
  async run(_: { order: number }, { env, undoes }: UndoContext<Env, { receipt: string }>) {
    typeOf(undoes.value).is<{ receipt: string } | undefined>();
    await env.BANK.refund(undoes.key);
  },
});
defineQueue<Env>()({ jobs: { refund } });
// @ts-expect-error the queue lacks the binding that the undo needs
defineQueue<object>()({ jobs: { refund } });
// @ts-expect-error any other job may be no undo
job({ run: (_, { undoes }) => void undoes.key });
// @ts-expect-error that holds with an annotation too
job({ run: (_, { undoes }: JobContext<Env>) => void undoes.key });

for (const moment of [new Date(), Date.now(), "2030-01-01T00:00:00Z"]) await step.sleepUntil("then", moment);
// @ts-expect-error a moment must be given
await step.sleepUntil("then", undefined);

const schema = z.object({ at: z.iso.datetime().pipe(z.coerce.date()) });
typeOf(await step.waitForEvent("a", { schema })).is<{ payload: { at: Date } }>();
typeOf(await step.waitForEvent("a", { type: "b", schema, timeout: "1d" })).is<{ payload: { at: Date } } | undefined>();
typeOf(await step.waitForEvent("a", { timeout: maybe })).is<{ payload: unknown } | undefined>();
// @ts-expect-error the schema gives another type
await step.waitForEvent<{ by: string }>("a", { schema });

const raced = await step.race("answer", {
  person: (step) => step.waitForEvent<string>("approval"),
  clock: (step) => step.sleep("limit", "2d"),
  set: async (step) => new Set([await step.do("n", () => 1)]),
  1: () => new Date(),
});
typeOf(raced).is<
  | { winner: "person"; value: { payload: string } }
  | { winner: "clock"; value: void }
  | { winner: "set"; value: Set<number> }
  | { winner: "1"; value: Date }
>();
const { winner, value } = raced;
if (winner === "person") typeOf(value.payload).is<string>();
// @ts-expect-error a branch is a function, not a step that has begun
await step.race("answer", { clock: step.sleep("limit", "2d") });

const images = [{ id: 1, url: "" }];
typeOf(
  await step.map("resize", images, { key: (image) => image.id, concurrency: 20 }, (image, step, index) =>
    step.do("one", () => image.url.length + index),
  ),
).is<number[]>();
typeOf(await step.map("dates", new Set([1]), { key: String }, (n) => new Date(n))).is<Date[]>();
// @ts-expect-error a map needs a key
await step.map("resize", images, {}, () => 1);
// @ts-expect-error a key is text or a number
await step.map("resize", images, { key: (image) => image }, () => 1);
