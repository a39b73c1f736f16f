import { done, job, type JobContext, type UndoContext } from "d1q";
import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { z } from "zod";
import type { Env } from "../env";
import { ask, takeBack } from "../partner";
import { orders } from "../schema";

const OrderId = z.object({ id: z.string() });

const setStage = (env: Env, id: string, stage: typeof orders.$inferSelect.stage) =>
  drizzle(env.DB).update(orders).set({ stage }).where(eq(orders.id, id));

/** If this fails or is cancelled, the undo of each step that began is run, last first. */
export const checkout = job({
  schema: OrderId.extend({ email: z.email(), item: z.string(), quantity: z.number() }),
  timeout: "20s",
  async run(order, { env, step }: JobContext<Env>) {
    const { id } = order;
    await step.do("reserve", { undo: { kind: "release", payload: { id } } }, async (attempt) =>
      done({ result: await ask(env.STOCK_URL, order, attempt), effects: [setStage(env, id, "reserved")] }),
    );
    await step.do("charge", { undo: { kind: "refund", payload: { id } } }, async (attempt) =>
      done({ result: await ask(env.BANK_URL, order, attempt), effects: [setStage(env, id, "paid")] }),
    );
    await step.sleep("time to cancel", "1h");
    // The last step needs an undo too, since a cancel may come while the carrier is being asked.
    const parcel = await step.do("ship", { undo: { kind: "recall" } }, (attempt) => ask(env.CARRIER_URL, order, attempt));
    return done({ result: { parcel }, effects: [setStage(env, id, "shipped")] });
  },
});

export const recall = job({
  run: (_, { env, undoes, signal }: UndoContext<Env>) => takeBack(env.CARRIER_URL, undoes.key, signal),
});

export const refund = job({
  schema: OrderId,
  async run({ id }, { env, undoes, signal }: UndoContext<Env>) {
    await takeBack(env.BANK_URL, undoes.key, signal);
    return done({ effects: [setStage(env, id, "refunded")] });
  },
});

export const release = job({
  schema: OrderId,
  async run({ id }, { env, undoes, signal }: UndoContext<Env>) {
    await takeBack(env.STOCK_URL, undoes.key, signal);
    return done({ effects: [setStage(env, id, "released")] });
  },
});

// A misspelt undo, or one with the wrong payload, then does not compile.
declare module "d1q" {
  interface Kinds {
    recall: typeof recall;
    refund: typeof refund;
    release: typeof release;
  }
}
