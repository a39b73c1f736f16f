import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { Hono } from "hono";
import type { Env } from "../env";
import { queue } from "../queue";
import { orders } from "../schema";

const checkoutOf = (orderId: string) => ({ kind: "checkout", key: `checkout:${orderId}` }) as const;

export const checkoutRoutes = new Hono<{ Bindings: Env }>();

// The job's key comes from the order, so a repeated request cannot charge twice.
checkoutRoutes.put("/:id/checkout", async (c) => {
  const order = await drizzle(c.env.DB).select().from(orders).where(eq(orders.id, c.req.param("id"))).get();
  if (!order) return c.notFound();
  const { id, email, item, quantity } = order;
  await queue.add(c.env, "checkout", { id, email, item, quantity }, { idempotencyKey: checkoutOf(id).key });
  queue.wake(c.env, c.executionCtx);
  return c.body(null, 202);
});

checkoutRoutes.get("/:id/checkout", async (c) => {
  const job = await queue.get(c.env, checkoutOf(c.req.param("id")));
  return job ? c.json({ state: job.state, parcel: job.result?.parcel, error: job.error }) : c.notFound();
});

// The refund and the release follow from the cancel alone.
checkoutRoutes.post("/:id/checkout/cancel", async (c) => {
  const { meta } = await queue.cancel(c.env, checkoutOf(c.req.param("id"))).run();
  if (!meta.changes) return c.json({ error: "there is no checkout to cancel" }, 409);
  queue.wake(c.env, c.executionCtx);
  return c.body(null, 202);
});

// The job waits for its undos, and then reserves and charges anew.
checkoutRoutes.post("/:id/checkout/retry", async (c) => {
  const { meta } = await queue.retry(c.env, checkoutOf(c.req.param("id"))).run();
  if (!meta.changes) return c.json({ error: "there is no checkout to retry" }, 409);
  queue.wake(c.env, c.executionCtx);
  return c.body(null, 202);
});
