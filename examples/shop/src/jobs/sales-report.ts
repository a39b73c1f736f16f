import { continueFrom, done, job, type JobContext } from "d1q";
import { gt } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { z } from "zod";
import type { Env } from "../env";
import { orders } from "../schema";

const PAGE_SIZE = 500;

interface Tally {
  lastId: string;
  ordersRead: number;
  unitsSold: number;
}

const START: Tally = { lastId: "", ordersRead: 0, unitsSold: 0 };

/** Adds up the orders a page at a time, so that no query holds the database for long. */
export const salesReport = job({
  schema: z.object({ mailTo: z.email().optional() }),
  async run({ mailTo }, { env, checkpoint = START, progress }: JobContext<Env, Tally>) {
    const db = drizzle(env.DB);
    const page = await db.select().from(orders).where(gt(orders.id, checkpoint.lastId)).orderBy(orders.id).limit(PAGE_SIZE);
    const kept = page.filter(({ status, stage }) => status !== "returned" && stage !== "released");
    const unitsSold = kept.reduce((sum, { quantity }) => sum + quantity, checkpoint.unitsSold);
    const ordersRead = checkpoint.ordersRead + page.length;
    progress({ ordersRead });
    if (page.length === PAGE_SIZE) return continueFrom({ lastId: page[PAGE_SIZE - 1].id, ordersRead, unitsSold });

    const text = `Units sold so far: ${unitsSold}`;
    return done({ result: { unitsSold }, enqueue: mailTo ? [{ kind: "mail", payload: { to: mailTo, text } }] : [] });
  },
});
