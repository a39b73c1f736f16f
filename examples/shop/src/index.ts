import { Hono } from "hono";
import type { Env } from "./env";
import { orderRoutes } from "./orders";
import { queue } from "./queue";

const app = new Hono<{ Bindings: Env }>().route("/orders", orderRoutes);

export default { fetch: app.fetch, scheduled: queue.scheduled } satisfies ExportedHandler<Env>;
