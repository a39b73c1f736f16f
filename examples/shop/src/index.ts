import { Hono } from "hono";
import type { Env } from "./env";
import { queue } from "./queue";
import { checkoutRoutes } from "./routes/checkouts";
import { orderRoutes } from "./routes/orders";
import { reportRoutes } from "./routes/reports";

const app = new Hono<{ Bindings: Env }>().route("/orders", orderRoutes).route("/orders", checkoutRoutes).route("/reports", reportRoutes);

export default { fetch: app.fetch, scheduled: queue.scheduled } satisfies ExportedHandler<Env>;
