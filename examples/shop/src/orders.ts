import { forDrizzle } from "d1q/drizzle";
import { drizzle } from "drizzle-orm/d1";
import { Hono } from "hono";
import { z } from "zod";
import type { Env } from "./env";
import { queue } from "./queue";
import { orders } from "./schema";

const NewOrder = z.object({ item: z.string().min(1).max(200), quantity: z.int().positive() });
const jobs = forDrizzle(queue);

export const orderRoutes = new Hono<{ Bindings: Env }>();

// The client picks the id, so a repeated request cannot order twice.
orderRoutes.put("/:id", async (c) => {
  const body = NewOrder.safeParse(await c.req.json().catch(() => undefined));
  if (!body.success) return c.json({ error: z.prettifyError(body.error) }, 400);

  const order = { id: c.req.param("id"), ...body.data };
  const db = drizzle(c.env.DB);
  try {
    // One transaction: the order and its webhook both commit, or neither does.
    await db.batch([db.insert(orders).values(order), jobs.enqueue(db, "orderPlaced", order)]);
  } catch (error) {
    if (!String(error).includes("UNIQUE constraint failed: orders.id")) throw error;
    return c.json({ error: "this order exists" }, 409);
  }

  // Sends it now. The cron trigger retries it, and catches what a wake misses.
  queue.wake(c.env, c.executionCtx);
  return c.json(order, 201);
});
